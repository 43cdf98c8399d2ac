// Which versions to install. A request is one line of text that holds all that a solver is told;
// its pins are lines that name packages by version and hash, never by URL. Pins come from the
// lock file, and where there is none from what the cache kept of the project's first run.
//
// A lock file is JSON: {"format": 1, "pins": {REQUEST: [PIN, ...]}}. So is each kept choice.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "base/fields.hpp"
#include "base/text.hpp"

namespace felloe::tools {

using PinTable = std::map<std::string, Strings>;

// The others are for Python packages.
bool is_conda_request(const std::string& request);

PinTable read_lock(const fs::path& file);
void write_lock(const fs::path& file, const PinTable& pins);

struct PinSources {
  fs::path lock_file;    // empty where there is none
  fs::path choices;      // the project's entry in the cache
  bool locking = false;  // a request that the lock lacks is solved, not refused
  bool offline = false;
  bool refresh = false;  // solvers must not trust their own caches
  // Digests of the user's settings for Python packages. A remembered choice holds only under the
  // settings that it was made with, while a lock file holds with any mirror.
  std::string indexes, constraints;

  void note_users_settings();
};
FELLOE_FIELDS(PinSources, lock_file, choices, locking, offline, refresh, indexes, constraints)

struct PythonRequest {
  std::string target;  // the Python and the machine
  Strings requirements;
  std::string settings;  // the project's own indexes and constraints; only their digest is shown

  std::string text() const;
};

class Pins {
 public:
  explicit Pins(PinSources sources);

  const PinSources& sources() const { return sources_; }
  std::optional<Strings> find(const std::string& request) const;
  // Calls `solve`, and keeps its answer, where nothing is pinned yet.
  Strings get(const std::string& request, const std::function<Strings()>& solve);
  Strings get_python(const PythonRequest& request, const std::function<Strings()>& solve);
  bool is_locked(const PythonRequest& request) const { return locked_as(request).has_value(); }
  // Replaces the remembered choice.
  Strings choose_again(const PythonRequest& request, const std::function<Strings()>& solve);
  const PinTable& used() const { return used_; }

 private:
  fs::path choice_file(const std::string& request) const;
  std::optional<std::string> locked_as(const PythonRequest& request) const;

  PinSources sources_;
  PinTable locked_;
  PinTable used_;
};

}  // namespace felloe::tools
