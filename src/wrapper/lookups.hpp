// The paths that a program looked up, found or not, and what was there. While all of that is the
// same, the program would read the same again.
#pragma once

#include <unordered_set>

#include "base/lookup_watch.hpp"
#include "wrapper/job_independent.hpp"

namespace felloe::wrapper {

// The state of each path, which is spelled with the job's folder masked.
using PathStates = Variables;

class LookupRecorder {
 public:
  // Nothing below `prefixes` is recorded, since it never changes.
  LookupRecorder(const fs::path& work_folder, const fs::path& prefixes);

  // Says whether the path is new.
  bool see(const std::string& path, Lookup purpose);

  const PathStates& states() const { return states_; }
  bool saw_writing() const { return saw_writing_; }

 private:
  fs::path work_folder_;
  std::string prefixes_;
  std::unordered_set<std::string> seen_;
  PathStates states_;
  bool saw_writing_ = false;
};

bool still_hold(const PathStates& states, const fs::path& work_folder);

}  // namespace felloe::wrapper
