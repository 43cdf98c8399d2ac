#include "store/blobs.hpp"

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/file_pieces.hpp"
#include "base/file_status.hpp"
#include "base/hash.hpp"
#include "store/cache.hpp"

namespace felloe::store {
namespace {

constexpr std::int64_t untouched = 1'000'000'000 * one_second;
constexpr std::size_t most_bytes_held = 4 << 20;

fs::path blob_path(const std::string& digest) {
  if (digest.size() != 64 || !is_lower_hex(digest)) {
    fail("\"{}\" is not a SHA-256 digest", digest);
  }
  return cache_entry("blobs", digest);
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
  const fs::path path = blob_path(digest);
  const auto status = file_status(path);
  if (!status) return false;
  if (status->modified != untouched && sha256_of_file(path).hex() != digest) {
    remove_tree(path);
    return false;
  }
  if (!set_modified(path, untouched)) note_use(path);
  return true;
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
