// The source at one moment. Jobs build in copies of it, so the user's tree is never written, and
// may be edited while they run.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "base/system.hpp"
#include "base/text.hpp"
#include "source/output_folder.hpp"
#include "store/file_hashes.hpp"
#include "store/tree.hpp"

namespace felloe::source {

struct SnapshotOptions {
  Strings include;  // globs, relative to the project, of files to take although git ignores them
  Strings exclude;
  // Files that hold felloe's own settings, each with a function that removes them. Only the rest of
  // the file counts as source, so editing a recipe does not by itself cause a new compile.
  std::map<fs::path, std::function<std::string(std::string_view)>> settings_files;
  fs::path root;  // outside git, a folder around the project to take in its place
};

class Snapshot {
 public:
  // In a git work tree: the whole tree as git sees it, with what git needs to describe it.
  // Elsewhere: the folder, less virtual environments and what earlier builds left.
  Snapshot(const fs::path& project, const SnapshotOptions& options);

  const fs::path& root() const { return root_; }
  const std::string& project() const { return project_; }  // relative to the root; may be empty
  const std::string& commit() const { return commit_; }
  const std::vector<fs::path>& git_objects() const { return git_objects_; }

  // A hash of the files that `patterns` select, or of all files if there are no patterns.
  std::string files_key(const Strings& patterns = {}) const;
  std::string git_key() const;
  bool has_match(const std::string& pattern) const;

  // Puts the content into the store, and returns the digest of its tree.
  std::string save();
  // Spares the next snapshot from reading files that have not changed.
  void remember_hashes() const { hashes_->save(); }

 private:
  void add_repository(const std::string& folder, const SnapshotOptions& options);
  void add_folder(const std::string& folder, int depth);
  void add_path(const std::string& name, int depth);
  void add_included(const std::string& pattern);

  fs::path root_;
  std::string project_;
  std::string commit_;
  std::vector<fs::path> git_objects_;
  store::Tree files_;
  store::Tree keyed_files_;
  Variables git_files_;
  std::unique_ptr<store::FileHashes> hashes_;
};

// Whether a glob, relative to the project, matches the file `name` of a tree or a folder above it.
bool selects(const Strings& patterns, const std::string& project, const std::string& name);

// Checks a saved snapshot out, as store::check_out does, with working git repositories.
void restore(const store::Tree& tree, const fs::path& folder, const store::Tree& previous = {});

}  // namespace felloe::source
