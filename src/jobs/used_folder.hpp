// Building in a folder that an earlier build has used: one of `build.keep-dir`, or the user's own.
#pragma once

#include "jobs/resources.hpp"

namespace felloe::jobs {

// Removes what would put one Python's files into another's wheel, and keeps compiled objects.
void remove_stale_outputs(const Workspace& workspace, const Interpreter& python);

// A build system notices that a file has been edited. It does not notice that a new header hides
// another, that a file outside was replaced by an older one, or that a killed compiler left half an
// object. This class empties a lasting folder wherever one of those may have happened.
class LastingFolderGuard {
 public:
  // Make it before the source is checked out. It does nothing for another kind of workspace.
  explicit LastingFolderGuard(const Resources& resources);
  LastingFolderGuard(const LastingFolderGuard&) = delete;
  LastingFolderGuard& operator=(const LastingFolderGuard&) = delete;
  // Unless the job was interrupted, it notes what the next build has to check.
  ~LastingFolderGuard();

 private:
  std::optional<std::string> reason_to_empty() const;
  void write_note() const;

  const Resources& resources_;
  std::int64_t began_;
};

// The first file that `now` adds to `before` and that an `#include` could find in place of another.
std::optional<std::string> find_new_header(const Strings& before, const Strings& now);

}  // namespace felloe::jobs
