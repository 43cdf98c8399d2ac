#include "wheel/content.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "wheel/deflate_cache.hpp"
#include "wheel/record.hpp"
#include "wheel/wheel.hpp"
#include "zip/deflate.hpp"

namespace felloe::wheel {
namespace {

// Below this, looking for blocks to copy costs about what compressing does.
constexpr std::uint64_t smallest_splice = 128 << 10;

Bytes head_of(ByteView bytes) {
  return {bytes.begin(), bytes.begin() + std::min(bytes.size(), Wheel::head_size)};
}

// An audit is sure to read these, and keeping them spares it a second inflate.
bool is_binary(ByteView start) {
  return start.text().starts_with("\177ELF") || start.text().starts_with("MZ");
}

}  // namespace

zip::Uncompressed Content::uncompressed() const {
  return {view(), {}};
}

Checksums Content::checksums() const {
  const std::lock_guard lock(checksums_mutex_);
  if (checksums_) return *checksums_;
  const auto cached = CachedStream::of(*this, zip::default_level);
  if (const auto hit = cached ? cached->find() : std::nullopt)
    return checksums_.emplace(hit->checksums);
  Sha256 hash;
  std::uint32_t crc = 0;
  uncompressed().stream([&](ByteView piece) {
    hash.update(piece);
    crc = zip::update_crc(crc, piece);
  });
  return checksums_.emplace(Checksums{hash.finish(), crc});
}

void ArchivedContent::unpack(Keep keep) const {
  const bool stored = entry_.method == zip::Method::stored;
  Sha256 hash;
  std::optional<Scratch::Region> kept;
  bool first = true;
  const auto store = [&](ByteView piece) {
    if (std::exchange(first, false)) {
      head_ = head_of(piece);
      const bool wanted = keep == Keep::anything || (keep == Keep::binaries && is_binary(piece));
      if (wanted && !stored) kept = origin_.scratch.reserve(entry_.size);
    }
    if (kept) kept->append(piece);
  };
  marks_ = zip::unpack(entry_, store, [&](ByteView piece) {
    if (!digest_) hash.update(piece);
  });
  std::optional<PagedView> view;
  if (stored) {
    view = entry_.data;
  } else if (kept) {
    view = kept->view();
  }
  if (!digest_ && !recorded_hash_.empty()) {
    check_record_hash(recorded_hash_, hash.finish(), [&] { return view.value().bytes; });
  }
  if (!digest_) digest_ = hash.finish();
  view_ = view;
}

void ArchivedContent::load(Keep keep) const {
  const std::lock_guard lock(mutex_);
  if (view_ || (digest_ && keep != Keep::anything)) return;
  const bool needs_whole = !recorded_hash_.empty() && !recorded_hash_.starts_with("sha256=");
  try {
    unpack(needs_whole ? Keep::anything : keep);
  } catch (const Error& error) {
    if (error.code() == ExitCode::interrupted) throw;
    throw error.within(entry_.name).within(origin_.path.string());
  }
}

Bytes ArchivedContent::head() const {
  const std::lock_guard lock(mutex_);
  if (digest_) return head_;
  return within(fmt::format("{}: {}", origin_.path, entry_.name),
                [&] { return zip::unpack_head(entry_, Wheel::head_size); });
}

PagedView ArchivedContent::view() const {
  load(Keep::anything);
  const std::lock_guard lock(mutex_);
  return view_.value();
}

Checksums ArchivedContent::checksums() const {
  load(Keep::nothing);
  const std::lock_guard lock(mutex_);
  return {digest_.value(), entry_.crc};
}

std::vector<zip::Part> ArchivedContent::plan_splice(const Edit& edit) const {
  if (entry_.method != zip::Method::deflated || entry_.size < smallest_splice) {
    return zip::plan_chunks(entry_.size + edit.tail.size());
  }
  const std::lock_guard lock(mutex_);
  if (marks_.empty()) marks_ = zip::find_marks(entry_.data.bytes);
  return zip::plan_splice(entry_, marks_, edit);
}

AddedContent::AddedContent(Scratch& scratch, ByteView bytes) {
  Scratch::Region region = scratch.reserve(bytes.size());
  region.append(bytes);
  view_ = region.view();
}

AddedContent::AddedContent(const fs::path& file, std::optional<Digest> digest)
    : file_(file), view_{file_->view(), true}, digest_(digest) {}

Bytes AddedContent::head() const {
  return head_of(view_.bytes);
}

EditedContent::EditedContent(Scratch& scratch, const Content& original, Edit edit)
    : scratch_(scratch),
      original_(original),
      edit_(std::move(edit)),
      uncompressed_(original.view(), edit_) {}

Bytes EditedContent::head() const {
  return uncompressed_.copy(0, Wheel::head_size);
}

PagedView EditedContent::view() const {
  const std::lock_guard lock(mutex_);
  if (!view_) {
    Scratch::Region region = scratch_.reserve(size());
    uncompressed_.stream([&](ByteView piece) { region.append(piece); });
    view_ = region.view();
  }
  return *view_;
}

std::vector<zip::Part> EditedContent::plan_deflate() const {
  const auto* archived = dynamic_cast<const ArchivedContent*>(&original_);
  return archived != nullptr ? archived->plan_splice(edit_) : Content::plan_deflate();
}

std::optional<Digest> EditedContent::fingerprint() const {
  const auto original = original_.fingerprint();
  if (!original) return std::nullopt;
  Sha256 hash;
  hash.field("edited").field(original->hex()).field(ByteView(edit_.tail).text());
  for (const Patch& patch : edit_.patches) {
    hash.field(std::to_string(patch.offset)).field(ByteView(patch.bytes).text());
  }
  return hash.finish();
}

}  // namespace felloe::wheel
