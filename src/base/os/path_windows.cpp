#include <algorithm>
#include <chrono>

#include "base/file_status.hpp"
#include "base/os/api_windows.hpp"

namespace felloe::fs {

path::path(std::string text) : text_(std::move(text)) {
  std::ranges::replace(text_, '\\', '/');
}

path path::of(const standard::path& wide) {
  return narrow(wide.native());
}

standard::path path::wide() const {
  return widen(replace_all(text_, "/", "\\"));
}

// libstdc++ does not know that "//server/share" is a root, so everything that depends on the root
// is done here.
bool path::has_root_name() const {
  return (text_.size() > 1 && text_[1] == ':') || glob_match("//[!/]*", text_);
}

path path::root_path() const {
  std::size_t end = 0;
  if (has_root_name()) end = text_[1] == ':' ? 2 : std::min(text_.find('/', 2), text_.size());
  return text_.substr(0, end + (end < text_.size() && text_[end] == '/' ? 1 : 0));
}

bool path::is_absolute() const {
  return has_root_name() && root_path().text_.ends_with('/');
}

path path::relative_path() const {
  return text_.substr(
      std::min(text_.find_first_not_of('/', root_path().text_.size()), text_.size()));
}

path path::filename() const {
  const std::string rest = relative_path();
  return rest.substr(rest.rfind('/') + 1);
}

path path::parent_path() const {
  const std::string head = text_.substr(0, text_.size() - filename().text_.size());
  return head.substr(0, std::max(head.find_last_not_of('/') + 1, root_path().text_.size()));
}

path path::extension() const {
  const std::string name = filename();
  const std::size_t dot = name.rfind('.');
  return dot == name.npos || dot == 0 || name == ".." ? "" : name.substr(dot);
}

path path::stem() const {
  const std::string name = filename();
  return name.substr(0, name.size() - extension().text_.size());
}

path& path::replace_extension(const path& other) {
  text_.resize(text_.size() - extension().text_.size());
  text_ += (other.empty() || other.text_.starts_with('.') ? "" : ".") + other.text_;
  return *this;
}

path path::lexically_normal() const {
  const std::string root = root_path();
  const bool rooted = root.ends_with('/');
  const path rest = of(path((rooted ? "/" : "") + relative_path().text_).wide().lexically_normal());
  return root + rest.text_.substr(rooted ? 1 : 0);
}

path path::lexically_relative(const path& base) const {
  if (to_lower(root_path().text_) != to_lower(base.root_path().text_)) return {};
  return of(relative_path().wide().lexically_relative(base.relative_path().wide()));
}

path& path::operator/=(const path& more) {
  if (more.has_root_name() || empty()) return *this = more;
  if (more.text_.starts_with('/')) {
    const std::string root = root_path();
    return *this = root.substr(0, root.size() - (root.ends_with('/') ? 1 : 0)) + more.text_;
  }
  if (!text_.ends_with('/')) text_ += '/';
  return *this += more;
}

path& path::operator+=(const path& more) {
  text_ += more.text_;
  return *this;
}

path::iterator path::begin() const {
  Strings parts = split(relative_path().text_, "/");
  if (!parts.empty()) parts.erase(std::remove(parts.begin(), parts.end() - 1, ""), parts.end() - 1);
  if (!root_path().empty()) parts.insert(parts.begin(), root_path());
  iterator first;
  first.parts_ = std::make_shared<Strings>(std::move(parts));
  return first;
}

// Part by part, as on POSIX: a slash sorts before any other character.
int path::compare(const path& other) const {
  const auto key = [](char c) { return c == '/' ? 0 : static_cast<unsigned char>(c); };
  const auto [mine, theirs] = std::ranges::mismatch(text_, other.text_);
  if (mine == text_.end()) return theirs == other.text_.end() ? 0 : -1;
  return theirs == other.text_.end() ? 1 : key(*mine) - key(*theirs);
}

path absolute(const path& given) {
  return given.is_absolute() ? given : current_path() / given;
}

path canonical(const path& given, std::error_code& error) {
  const Handle file = open_file(given, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
  error = file ? std::error_code() : std::make_error_code(std::errc::no_such_file_or_directory);
  if (error) return {};
  std::wstring name(1 << 15, L'\0');
  name.resize(GetFinalPathNameByHandleW(file.get(), name.data(), name.size(), 0));
  if (name.empty()) return absolute(given).lexically_normal();
  return narrow(name.starts_with(L"\\\\?\\UNC\\") ? L"\\" + name.substr(7) : name.substr(4));
}

path canonical(const path& given) {
  std::error_code error;
  path found = canonical(given, error);
  if (error) throw filesystem_error("canonical", given.wide(), error);
  return found;
}

path weakly_canonical(const path& given) {
  const path whole = absolute(given).lexically_normal();
  std::error_code error;
  path found = canonical(whole, error);
  if (!error) return found;
  return whole.has_relative_path() ? weakly_canonical(whole.parent_path()) / whole.filename()
                                   : whole;
}

path read_symlink(const path& link) {
  return path::of(standard::read_symlink(link.wide()));
}

path current_path() {
  return path::of(standard::current_path());
}

path temp_directory_path() {
  return path::of(standard::temp_directory_path());
}

void last_write_time(const path& entry, file_time_type time, std::error_code& error) {
  const std::chrono::nanoseconds since = std::chrono::file_clock::to_sys(time).time_since_epoch();
  error.clear();
  if (!set_modified(entry, since.count()))
    error = {static_cast<int>(GetLastError()), std::system_category()};
}

void remove_all(const path& tree, std::error_code& error) {
  error.clear();
  const std::wstring name = long_path(tree);
  const DWORD kind = GetFileAttributesW(name.c_str());
  if (kind == INVALID_FILE_ATTRIBUTES) return;
  if ((kind & FILE_ATTRIBUTE_READONLY) != 0)
    SetFileAttributesW(name.c_str(), FILE_ATTRIBUTE_NORMAL);
  const bool folder = (kind & FILE_ATTRIBUTE_DIRECTORY) != 0;
  if (folder && (kind & FILE_ATTRIBUTE_REPARSE_POINT) == 0) {
    std::error_code inner;
    for (const directory_entry& entry : directory_iterator(tree, inner)) {
      remove_all(entry.path(), inner);
    }
  }
  if ((folder ? RemoveDirectoryW : DeleteFileW)(name.c_str()) == 0) {
    error = {static_cast<int>(GetLastError()), std::system_category()};
  }
}

}  // namespace felloe::fs
