// The source at one moment. Jobs build in copies of it, so the user's tree is never written, and
// may be edited while they run. Each file is hashed and stored from one reading, so the keys
// describe the stored tree whatever is written meanwhile.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "base/system.hpp"
#include "base/text.hpp"
#include "source/gaps.hpp"
#include "source/listing.hpp"
#include "store/tree.hpp"

namespace felloe::source {

struct SnapshotOptions {
  Strings include;  // globs, relative to the project, of files to take although git ignores them
  Strings exclude;
  Strings submodules{"*"};  // those that the build needs
  // Files that hold felloe's own settings, each with a function that removes them. Only the rest of
  // the file counts as source, so editing a recipe does not by itself cause a new compile.
  std::map<fs::path, std::function<std::string(std::string_view)>> settings_files;
  fs::path root;           // outside git, a folder around the project to take in its place
  bool read_only = false;  // only the keys are wanted, and the cache is not written
};

class Snapshot {
 public:
  // In a git work tree: the whole tree as git sees it, with what git needs to describe it.
  // Elsewhere: the folder. Virtual environments and what earlier builds left are never taken.
  Snapshot(const fs::path& project, const SnapshotOptions& options);

  const fs::path& root() const { return root_; }
  const std::string& project() const { return project_; }  // relative to the root; may be empty
  const std::string& commit() const { return commit_; }
  // Whether a tracked file or the index does.
  bool differs_from_commit() const;
  const std::vector<fs::path>& git_objects() const { return git_objects_; }
  const Gaps& gaps() const { return gaps_; }

  // A hash of the files that `patterns` select, or of all files if there are no patterns.
  std::string files_key(const Strings& patterns = {}) const;
  std::string git_key() const;
  bool has_match(const std::string& pattern) const;

  // Returns the digest of the stored tree.
  std::string save();

 private:
  void read_files(Listing& listing, store::FileHashes& hashes, const SnapshotOptions& options);
  void add_git_state(const std::string& folder, const Repository& repository,
                     const SnapshotOptions& options);

  fs::path root_;
  std::string project_;
  std::string commit_;
  bool has_modified_file_ = false;
  std::vector<fs::path> git_objects_;
  store::Tree files_;
  store::Tree keyed_files_;
  Variables git_files_;
  Gaps gaps_;
};

// After a saved snapshot was edited, as by a patch: lets its repositories see those edits.
void note_changes(const store::Tree& original, store::Tree& changed);

// Checks a saved snapshot out, as store::check_out does, with working git repositories.
void restore(const store::Tree& tree, const fs::path& folder, const store::Tree& previous = {});
// The second half of that, for a folder that holds the tree already.
void revive_repositories(const store::Tree& tree, const fs::path& folder);

}  // namespace felloe::source
