#include "store/blobs.hpp"

#include <limits>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/file_pieces.hpp"
#include "base/file_status.hpp"
#include "base/hash.hpp"
#include "base/open_folder.hpp"
#include "base/parallel.hpp"
#include "store/cache.hpp"

namespace felloe::store {
namespace {

constexpr std::int64_t untouched = 1'000'000'000 * one_second;
constexpr std::size_t most_bytes_held = 4 << 20;

void require_digest(const std::string& digest) {
  if (digest.size() != 64 || !is_lower_hex(digest)) {
    fail("\"{}\" is not a SHA-256 digest", digest);
  }
}

fs::path blob_path(const std::string& digest) {
  require_digest(digest);
  return cache_entry("blobs", digest);
}

bool find_and_mark(const OpenFolder& blobs, const std::string& digest, std::int64_t marked_since) {
  require_digest(digest);
  const auto status = blobs.status_of(digest.c_str());
  if (!status) return false;
  if (status->modified == untouched && status->changed > marked_since) return true;
  if (status->modified != untouched && sha256_of_file(blob_path(digest)).hex() != digest) {
    remove_tree(blob_path(digest));
    return false;
  }
  if (!blobs.set_modified_of(digest.c_str(), untouched)) note_use(blob_path(digest));
  return true;
}

}  // namespace

std::string put_text(std::string_view content) {
  std::string digest = sha256(content).hex();
  if (!has_blob(digest)) {
    write_file(blob_path(digest), content);
    set_modified(blob_path(digest), untouched);
  }
  return digest;
}

std::string put_file(const fs::path& file) {
  // A small file is not written at all where the store has it already.
  std::string held;
  Sha256 hash;
  fs::path incoming;
  std::optional<AtomicFile> copy;
  read_in_pieces(file, [&](std::string_view piece) {
    held += piece;
    if (held.size() < most_bytes_held) return;
    if (!copy) {
      incoming = cache_entry("blobs", ".partial-" + unique_name());
      copy.emplace(incoming);
    }
    hash.update(ByteView(held));
    copy->write(ByteView(held));
    held.clear();
  });
  if (!copy) return put_text(held);
  std::string digest = hash.update(ByteView(held)).finish().hex();
  if (has_blob(digest)) return digest;
  copy->write(ByteView(held));
  copy->commit();
  set_modified(incoming, untouched);
  fs::rename(incoming, blob_path(digest));
  return digest;
}

bool has_blob(const std::string& digest) {
  return find_and_mark(OpenFolder(cache_root() / "blobs"), digest,
                       std::numeric_limits<std::int64_t>::max());
}

std::vector<std::size_t> missing_blobs(const std::vector<std::string_view>& digests) {
  const OpenFolder folder(cache_root() / "blobs");
  const std::int64_t marked_since = time_now() - blob_mark_lasts;
  std::vector<std::uint8_t> is_there(digests.size());
  parallel_for(digests.size(), [&](std::size_t i) {
    is_there[i] = find_and_mark(folder, std::string(digests[i]), marked_since);
  });
  std::vector<std::size_t> missing;
  for (std::size_t i = 0; i < digests.size(); ++i) {
    if (!is_there[i]) missing.push_back(i);
  }
  return missing;
}

MappedFile open_blob(const std::string& digest) {
  const fs::path path = blob_path(digest);
  if (has_blob(digest)) {
    MappedFile file(path);
    if (sha256(file.view()).hex() == digest) return file;
    remove_tree(path);
  }
  throw Error(fmt::format("{} is missing or damaged", path), "run again, and it is made anew");
}

}  // namespace felloe::store
