// The paths that a program looked up, found or not, and what was there. While all of that is the
// same, the program would read the same again.
#pragma once

#include <set>
#include <unordered_set>

#include "base/lookup_watch.hpp"
#include "wrapper/job_independent.hpp"
#include "wrapper/settings.hpp"

namespace felloe::wrapper {

// The state of each path, which is spelled with the job's folder masked.
using PathStates = Variables;

class LookupRecorder {
 public:
  // Nothing below `prefixes` is recorded, since it never changes.
  LookupRecorder(const fs::path& work_folder, const fs::path& prefixes);

  // Says whether the path is new.
  bool see(const std::string& path, Lookup purpose);

  // A path that the program wrote has no state.
  const PathStates& states() const { return states_; }
  const std::set<std::string>& written() const { return written_; }

 private:
  fs::path work_folder_;
  std::string prefixes_;
  std::unordered_set<std::string> seen_;
  PathStates states_;
  std::set<std::string> written_;
};

// A site's compiler may be a script that takes flags from anywhere, or that starts a daemon.
bool can_watch_compiler(const Settings& settings);

bool still_hold(const PathStates& states, const fs::path& work_folder);

}  // namespace felloe::wrapper
