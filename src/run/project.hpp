// What the command line names: a folder, an sdist or a git URL, with its recipe and its builds.
#pragma once

#include <memory>

#include "base/file.hpp"
#include "recipe/resolve.hpp"
#include "source/snapshot.hpp"
#include "store/leases.hpp"

namespace felloe::run {

struct ProjectOptions {
  std::string source = ".";
  std::optional<std::string> config;
  Strings settings;
  recipe::Selection selection;
  bool offline = false;
  bool refresh = false;
  bool locking = false;     // the lock file is being written, so it holds no default back
  bool for_wheels = false;  // nothing is built, so the folder need not be a project
  bool read_only = false;   // not even the cache is written
};

// The source of some builds, at the moment when it was first asked for.
struct SourceState {
  std::unique_ptr<source::Snapshot> snapshot;
  std::string files_key, git_key;
  std::string date;  // SOURCE_DATE_EPOCH
  std::string url, branch;
  Strings tags;
  bool dirty = false;
  std::string tree;  // once it is saved

  const std::string& saved_tree();
};

class Project {
 public:
  explicit Project(const ProjectOptions& options);

  const recipe::Recipe& recipe() const { return recipe_; }
  const std::vector<recipe::Build>& builds() const { return builds_; }
  // Stays the same from run to run, and names what the cache keeps for the project.
  const std::string& name() const { return name_; }
  const fs::path& folder() const { return folder_; }
  const fs::path& lock_file() const { return lock_file_; }  // it may not exist

  // The builds that the same recipe would give then.
  std::vector<recipe::Build> builds_for(recipe::Occasion occasion);
  const recipe::ProjectFacts& facts(const recipe::Source& source);
  SourceState& state(const recipe::Source& source);

 private:
  fs::path fetch(const std::string& key, const std::function<void(const fs::path&)>& make);
  fs::path clone(const recipe::Source& source);
  fs::path folder_of(const recipe::Source& source);

  ProjectOptions options_;
  store::Leases leases_;
  std::optional<TempDir> scratch_;
  std::string name_;
  fs::path folder_;
  fs::path lock_file_;
  recipe::Recipe recipe_;
  std::map<std::string, fs::path> clones_;
  std::map<fs::path, recipe::ProjectFacts> facts_;
  std::map<std::string, SourceState> states_;
  std::vector<recipe::Build> builds_;
};

}  // namespace felloe::run
