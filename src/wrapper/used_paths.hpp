// The list in which the wrappers tell a job which files and folders its compilers were given.
// Each line has a letter, a space and an absolute path.
#pragma once

#include "base/format.hpp"
#include "base/text.hpp"

namespace felloe::wrapper {

enum class Use : char {
  input = 'I',  // any other file or folder that is read
  library_folder = 'L',
  library = 'F',
  made_library = 'O',  // it is written, and not read
};

struct UsedPath {
  Use use;
  fs::path path;

  bool operator==(const UsedPath&) const = default;
};

fs::path used_paths_file(const fs::path& work_folder);
std::string used_paths_text(const std::vector<UsedPath>& paths);
// Gives each entry once, in the order of first use.
std::vector<UsedPath> parse_used_paths(std::string_view text);
// Empty where no wrapper has noted anything.
std::vector<UsedPath> read_used_paths(const fs::path& work_folder);

}  // namespace felloe::wrapper
