#include "store/bucket.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/os.hpp"

namespace felloe::store {
namespace {

class Folder : public Bucket {
 public:
  explicit Folder(const fs::path& path) : path_(fs::absolute(path)) {}

  bool has(const std::string& name) const override {
    return fs::is_regular_file(path_ / checked(name));
  }

  bool get(const std::string& name, const fs::path& file) const override {
    if (!has(name)) return false;
    copy_file_atomically(path_ / name, file);
    return true;
  }

  bool put(const std::string& name, const fs::path& file, Existing existing) const override {
    const fs::path place = path_ / checked(name);
    if (existing == Existing::replace) {
      copy_file_atomically(file, place);
      return true;
    }
    if (has(name)) return false;
    // A link, unlike a rename, fails where the name is taken, and does so on NFS too.
    const fs::path partial = place.parent_path() / (".partial-" + unique_name());
    copy_file_atomically(file, partial);
    std::error_code error;
    fs::create_hard_link(partial, place, error);
    const bool made = !error || (has(name) && fs::equivalent(partial, place));
    if (!made && !has(name)) {
      fs::rename(partial, place);  // this file system has no links
      return true;
    }
    fs::remove(partial);
    return made;
  }

  void remove(const std::string& name) const override {
    std::error_code not_empty;
    for (fs::path rest = checked(name); !rest.empty() && fs::remove(path_ / rest, not_empty);)
      rest = rest.parent_path();
  }

  Strings list(const std::string& folder) const override {
    Strings names;
    if (!fs::is_directory(path_ / folder)) return names;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path_ / folder)) {
      const bool unfinished = entry.path().filename().string().starts_with('.');
      if (!unfinished && entry.is_regular_file())
        names.push_back(entry.path().lexically_relative(path_).generic_string());
    }
    std::ranges::sort(names);
    return names;
  }

 private:
  fs::path path_;
};

}  // namespace

std::unique_ptr<Bucket> Bucket::open(const std::string& location) {
  if (location.starts_with("s3://")) return open_s3_bucket(location);
  if (location.empty() || (contains(location, "://") && !location.starts_with("file://"))) {
    throw Error("a store must be a folder or an s3:// URL", "AWS_ENDPOINT_URL names the server",
                ExitCode::usage);
  }
  return std::make_unique<Folder>(location.substr(location.starts_with("file://") ? 7 : 0));
}

const std::string& Bucket::checked(const std::string& name) {
  const Strings parts = split(name, "/");
  if (parts.empty() || felloe::has(parts, "") || leaves_folder(name))
    fail("\"{}\" cannot be the name of a stored file", name);
  return name;
}

std::optional<std::string> Bucket::get_text(const std::string& name) const {
  const TempDir scratch;
  if (!get(name, scratch.path() / "text")) return std::nullopt;
  return read_file(scratch.path() / "text");
}

bool Bucket::put_text(const std::string& name, std::string_view text, Existing existing) const {
  const TempDir scratch;
  write_file(scratch.path() / "text", text);
  return put(name, scratch.path() / "text", existing);
}

}  // namespace felloe::store
