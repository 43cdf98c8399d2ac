// The folder that a job works in.
#pragma once

#include "base/file.hpp"
#include "jobs/spare_checkout.hpp"
#include "store/leases.hpp"

namespace felloe::jobs {

struct WorkspaceOptions {
  fs::path parent;      // empty: in the cache
  std::string project;  // the project's folder, below the top of the source
  bool keep = false;    // do not remove it at the end
  fs::path in_place;    // the user's own folder, where that serves as the source
  // With a name, the folder is the cache's entry of that name, and lasts from job to job.
  std::string lasting_name;
  bool afresh = false;  // empty such a folder first
};

class Workspace {
 public:
  explicit Workspace(WorkspaceOptions options);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  const fs::path& folder() const { return folder_; }
  fs::path source() const;
  fs::path project() const;
  bool is_in_place() const { return !options_.in_place.empty(); }
  bool is_lasting() const { return !options_.lasting_name.empty(); }
  // Whether `path` lies in the folder or in the source.
  bool holds(const fs::path& path) const;

  std::int64_t opened() const { return opened_; }
  // Makes the source hold `tree`, from the copy that an earlier job of that project has handed on.
  void reuse_source(const store::Tree& tree, const std::string& project);
  // Removes all that is in the folder.
  void clear() const;

  // Puts a stored tree at `name` in the folder. An empty digest gives an empty folder.
  fs::path check_out(const std::string& tree, const std::string& name) const;
  // Stores `name` of the folder, and gives its digest; an empty one where there is nothing.
  std::string save(const std::string& name) const;

 private:
  void open_lasting_folder();
  void make_own_folder();

  WorkspaceOptions options_;
  fs::path folder_;
  store::Leases leases_;
  std::optional<FileLock> lasting_lock_;
  std::optional<SpareCheckout> spare_;
  std::int64_t opened_;
};

}  // namespace felloe::jobs
