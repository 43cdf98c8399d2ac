// Finds the files that make up a source. It opens no file, and no folder that is excluded. What
// vanishes meanwhile is left out.
#pragma once

#include "source/git.hpp"
#include "store/file_hashes.hpp"
#include "store/tree.hpp"

namespace felloe::source {

// Whether a glob, relative to the project, matches the file `name` of a tree or a folder above it.
bool selects(const Strings& patterns, const std::string& project, const std::string& name);

// `name` below `folder`, as a tree spells it. The root is the empty name.
std::string tree_name(const std::string& folder, const fs::path& name);

class Listing {
 public:
  // `project` is relative to `root`, and the globs of `exclude` to the project.
  Listing(fs::path root, std::string project, Strings exclude, store::FileHashes& hashes);

  // The work tree at `folder` as git sees it, with its submodules, less what earlier builds left.
  void add_repository(const std::string& folder);
  // The folder, less virtual environments and what earlier builds left.
  void add_folder(const std::string& folder, int links_followed = 0);
  void add_included(const std::string& pattern);

  // Throws, and says how to leave `name` out.
  [[noreturn]] void refuse_unreadable(const std::string& name, const std::string& message) const;

  store::Tree files;                               // with only those digests that were known
  std::map<std::string, Repository> repositories;  // by their folders

 private:
  bool is_excluded(const std::string& name) const;
  bool is_left_out(const std::string& name) const;
  fs::file_status status_of(const std::string& name) const;
  Strings children(const std::string& folder) const;
  Strings excludes_for_git(const std::string& folder) const;
  void add_path(const std::string& name, fs::file_status status, int links_followed);
  void add_matches(const std::string& name, const std::string& pattern);

  fs::path root_;
  std::string project_;
  Strings exclude_;
  store::FileHashes& hashes_;
  std::string cache_;  // its name, where it lies below the root
};

// Whether the error says that there is no such file, or no longer.
bool is_absence(const std::error_code& error);

}  // namespace felloe::source
