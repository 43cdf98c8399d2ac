#include "store/signature.hpp"

#include <algorithm>

#include "base/file_status.hpp"
#include "base/hash.hpp"
#include "store/cache.hpp"
#include "store/tree.hpp"

namespace felloe::store {
namespace {

using std::filesystem::file_type;

// Visits a file, or a folder and all that is under it, in the order of their names.
class Walk {
 public:
  // `depth` is 0 for the start.
  using Visit = std::function<void(const fs::path& path, file_type type, int depth)>;

  Walk(Skip skip, Visit visit) : skip_(std::move(skip)), visit_(std::move(visit)) {}

  void from(const fs::path& path) {
    std::error_code unreadable;
    const file_type type = fs::status(path, unreadable).type();
    visit_(path, type, static_cast<int>(open_folders_.size()));
    if (type != file_type::directory) return;

    // Links are followed, so one may lead back to a folder that is being walked.
    const fs::path real = fs::canonical(path, unreadable);
    if (real == cache_ || std::ranges::count(open_folders_, real) != 0) return;
    open_folders_.push_back(real);
    std::vector<fs::path> children{fs::directory_iterator(path, unreadable),
                                   fs::directory_iterator()};
    std::ranges::sort(children);
    for (const fs::path& child : children) {
      if (!is_left_out(child)) from(child);
    }
    open_folders_.pop_back();
  }

 private:
  bool is_left_out(const fs::path& path) const {
    const std::string name = path.filename().string();
    return name == ".git" || name == "__pycache__" || path == cache_ || (skip_ && skip_(path));
  }

  Skip skip_;
  Visit visit_;
  fs::path cache_ = cache_root();
  std::vector<fs::path> open_folders_;
};

}  // namespace

std::string digest_with(const fs::path& path,
                        const std::function<std::string(const fs::path&)>& describe,
                        const Skip& skip) {
  Sha256 hash;
  Walk(skip, [&](const fs::path& entry, file_type type, int depth) {
    if (depth > 0) hash.field(std::to_string(depth)).field(entry.filename().string());
    if (type == file_type::regular) {
      hash.field(describe(entry));
    } else {
      hash.field(type == file_type::directory ? "folder" : "none");
    }
  }).from(path);
  return hash.finish().hex();
}

std::string signature_of(const fs::path& path) {
  return digest_with(path, [](const fs::path& file) {
    return file_status(file).value_or(FileStatus{}).signature();
  });
}

std::string content_digest(const fs::path& path) {
  return digest_with(path, [](const fs::path& file) {
    return static_cast<char>(file_kind(file)) + sha256_of_file(file).hex();
  });
}

bool changed_since(const fs::path& path, std::int64_t time, const Skip& skip) {
  bool changed = false;
  Walk(skip, [&](const fs::path& entry, file_type type, int /*depth*/) {
    // The time of a pipe or a device moves with its use, and its content is no input.
    if (type != file_type::regular && type != file_type::directory) return;
    if (file_status(entry).value_or(FileStatus{}).changed >= time) changed = true;
  }).from(path);
  return changed;
}

}  // namespace felloe::store
