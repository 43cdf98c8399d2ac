// Captures a work tree's git state, so that `git describe` and the like give the same answers in a
// copy of the source.
#pragma once

#include <optional>
#include <string>

#include "base/process.hpp"

namespace felloe::source {

// The top of the work tree that tracks the project in `folder`. A project that merely lies inside
// somebody's repository, such as an unpacked sdist, has none.
std::optional<fs::path> find_work_tree(const fs::path& folder);

// Runs git in a work tree without writing to it.
Command git_command(const fs::path& top, const Strings& arguments);
// The output, less its last newline; nothing where git fails.
std::optional<std::string> ask_git(const fs::path& top, const Strings& arguments);

struct Repository {
  std::string commit;  // empty before the first one
  fs::path objects;
  Strings files;         // tracked, or untracked and not ignored; a submodule is one name
  Strings untracked;     // those of `files`
  Variables submodules;  // the commit that the index records for each
  // A .git folder with this HEAD, the tags and the index, but with no objects: contents by name.
  Variables git_files;
};

// `ignored` adds patterns to those of .gitignore.
Repository read_repository(const fs::path& top, const Strings& ignored);

// The names that `git ls-files` gives with these arguments.
Strings list_files(const fs::path& top, const Strings& arguments);

// In `git_files`, the list of tracked files that really were changed, each ended by a NUL.
constexpr const char* changed_list = "felloe-changed";
// In `git_files`, the entries of the index.
constexpr const char* index_list = "felloe-index";

// Turns checked-out `git_files` into a working repository. Whatever else differs from the index
// does so because of the copying, as an excluded file does, and git is told to overlook it.
// An index that is there already must have been made from the same `index_list`.
void revive_repository(const fs::path& top);
// Whether the index of a revived repository holds nothing but what `index_list` and the files gave.
bool has_plain_index(const fs::path& top);

}  // namespace felloe::source
