// `fs` on Windows. Include base/path.hpp, not this.
//
// Here std::filesystem::path is wide and spells folders with backslashes. This `fs::path` is UTF-8
// with forward slashes and converts to std::string, so the rest of the program reads the same on
// every system. All work is still done by std::filesystem.
#pragma once

#include <fmt/core.h>

#include <compare>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace felloe::fs {

namespace standard = std::filesystem;

class path {
 public:
  class iterator {
   public:
    using iterator_category = std::input_iterator_tag;
    using value_type = path;
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = path;

    path operator*() const { return parts_->at(index_); }
    iterator& operator++() {
      ++index_;
      return *this;
    }
    void operator++(int) { ++index_; }
    bool operator==(const iterator& other) const { return left() == other.left(); }

   private:
    friend class path;
    std::size_t left() const { return parts_ ? parts_->size() - index_ : 0; }
    std::shared_ptr<std::vector<std::string>> parts_;
    std::size_t index_ = 0;
  };

  path() = default;
  path(std::string text);
  path(std::string_view text) : path(std::string(text)) {}
  path(const char* text) : path(std::string(text)) {}
  static path of(const standard::path& wide);

  operator std::string() const { return text_; }
  operator standard::path() const { return wide(); }
  standard::path wide() const;  // with backslashes
  std::string string() const { return text_; }
  std::string generic_string() const { return text_; }
  const char* c_str() const { return text_.c_str(); }

  bool empty() const { return text_.empty(); }
  void clear() { text_.clear(); }
  bool is_absolute() const;
  bool is_relative() const { return !is_absolute(); }
  bool has_root_name() const;
  bool has_relative_path() const { return !relative_path().empty(); }
  bool has_parent_path() const { return !parent_path().empty(); }
  bool has_filename() const { return !filename().empty(); }
  bool has_extension() const { return !extension().empty(); }
  path root_path() const;
  path relative_path() const;
  path parent_path() const;
  path filename() const;
  path stem() const;
  path extension() const;
  path lexically_normal() const;
  path lexically_relative(const path& base) const;
  path& replace_extension(const path& extension = {});
  path& operator/=(const path& more);
  path& operator+=(const path& more);

  iterator begin() const;
  iterator end() const { return {}; }

  friend path operator/(path left, const path& right) { return left /= right; }
  friend bool operator==(const path& left, const path& right) { return left.compare(right) == 0; }
  friend std::strong_ordering operator<=>(const path& left, const path& right) {
    return left.compare(right) <=> 0;
  }

 private:
  int compare(const path& other) const;

  std::string text_;
};

class directory_entry {
 public:
  explicit directory_entry(standard::directory_entry entry = {})
      : entry_(std::move(entry)), path_(fs::path::of(entry_.path())) {}

  const fs::path& path() const { return path_; }
  operator const fs::path&() const { return path_; }
  operator standard::path() const { return entry_.path(); }
  bool exists() const { return entry_.exists(); }
  bool is_directory() const { return entry_.is_directory(); }
  bool is_regular_file() const { return entry_.is_regular_file(); }
  bool is_regular_file(std::error_code& error) const { return entry_.is_regular_file(error); }
  bool is_symlink() const { return entry_.is_symlink(); }

 private:
  standard::directory_entry entry_;
  fs::path path_;
};

template <typename Standard>
class Walk {
 public:
  using iterator_category = std::input_iterator_tag;
  using value_type = directory_entry;
  using difference_type = std::ptrdiff_t;
  using pointer = const directory_entry*;
  using reference = const directory_entry&;

  Walk() = default;
  explicit Walk(const path& folder) : walk_(folder.wide()) {}
  Walk(const path& folder, std::error_code& error) : walk_(folder.wide(), error) {}

  Walk begin() const { return *this; }
  Walk end() const { return {}; }
  reference operator*() const { return entry_ = directory_entry(*walk_); }
  pointer operator->() const { return &**this; }
  Walk& operator++() {
    ++walk_;
    return *this;
  }
  void operator++(int) { ++walk_; }
  bool operator==(const Walk& other) const { return walk_ == other.walk_; }

 private:
  Standard walk_;
  mutable directory_entry entry_;
};
using directory_iterator = Walk<standard::directory_iterator>;
using recursive_directory_iterator = Walk<standard::recursive_directory_iterator>;

using standard::copy, standard::copy_file, standard::copy_options, standard::create_directories,
    standard::create_directory, standard::create_directory_symlink, standard::create_hard_link,
    standard::create_symlink, standard::equivalent, standard::exists, standard::file_size,
    standard::file_status, standard::file_time_type, standard::filesystem_error,
    standard::is_directory, standard::is_empty, standard::is_regular_file, standard::is_symlink,
    standard::perm_options, standard::permissions, standard::perms, standard::remove,
    standard::rename, standard::space, standard::status, standard::symlink_status;

path absolute(const path& given);
path canonical(const path& given);
path canonical(const path& given, std::error_code& error);
path weakly_canonical(const path& given);
path read_symlink(const path& link);
path current_path();
path temp_directory_path();
// Takes folders too.
void last_write_time(const path& entry, file_time_type time, std::error_code& error);
// Takes read-only files too, and does not follow a link to a folder.
void remove_all(const path& tree, std::error_code& error);

}  // namespace felloe::fs

// The standard library's exceptions carry its own kind of path, and messages print those too.
template <>
struct fmt::formatter<std::filesystem::path> {
  static constexpr auto parse(format_parse_context& context) { return context.begin(); }
  static auto format(const std::filesystem::path& path, format_context& context) {
    auto out = context.out();
    for (const char c : felloe::fs::path::of(path).string()) *out++ = c;
    return out;
  }
};
