#include "store/signature.hpp"

#include <algorithm>
#include <functional>

#include "base/file_status.hpp"
#include "base/hash.hpp"
#include "store/cache.hpp"

namespace felloe::store {
namespace {

using Describe = std::function<std::string(const fs::path&)>;

void add(Sha256& hash, const fs::path& path, const fs::path& cache, const Describe& describe,
         int links) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) {
    hash.field(fs::is_regular_file(path, ignored) ? describe(path) : "none");
    return;
  }
  // Links to folders may form a cycle.
  if (path == cache || path.filename() == ".git" ||
      (fs::is_symlink(path, ignored) && ++links > 2)) {
    return;
  }
  std::vector<fs::path> children{fs::directory_iterator(path, ignored), fs::directory_iterator()};
  std::ranges::sort(children);
  for (const fs::path& child : children) {
    if (child.filename() != "__pycache__")
      add(hash.field(child.filename().string()), child, cache, describe, links);
  }
  hash.field("/");
}

std::string digest_with(const fs::path& path, const Describe& describe) {
  Sha256 hash;
  add(hash, path, cache_root(), describe, 0);
  return hash.finish().hex();
}

}  // namespace

std::string signature_of(const fs::path& path) {
  return digest_with(path, [](const fs::path& file) {
    return file_status(file).value_or(FileStatus{}).signature();
  });
}

std::string content_digest(const fs::path& path) {
  return digest_with(path, [](const fs::path& file) { return sha256_of_file(file).hex(); });
}

}  // namespace felloe::store
