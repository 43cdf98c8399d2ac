// Judges the paths in a compiler's command: which are the host's, and which the job must watch.
#pragma once

#include "wrapper/response_files.hpp"
#include "wrapper/settings.hpp"
#include "wrapper/used_paths.hpp"

namespace felloe::wrapper {

// All that a wrapper knows of the machine.
struct Surroundings {
  fs::path current_folder;
  fs::path work_folder;  // the job's; empty where the build system has cleared the variables
  ReadFile read;
  std::function<fs::path(const fs::path&)> follow_links;
  // Where confined commands install, if the job has such a folder; and whether /usr/local is it.
  fs::path own_usr_local;
  bool usr_local_is_own = false;
};

// The folder that stands for the root folder to a job's confined commands.
fs::path machine_folder(const fs::path& work_folder);

class Paths {
 public:
  Paths(const Settings& settings, const Surroundings& surroundings)
      : settings_(settings), surroundings_(surroundings) {}

  // Whether the build is hermetic, and this is among the host's headers or libraries.
  bool is_kept_out(const std::string& name) const;
  // Notes a folder and returns true, unless it is kept out.
  bool allow_folder(Use use, const std::string& name);
  // Throws where the file is kept out.
  void require_allowed(const std::string& name) const;

  void note(Use use, const std::string& name);
  // Also notes the folder of an outside file, in which `#include "NAME"` looks first.
  void note_source(const std::string& name);

  const std::vector<UsedPath>& used() const { return used_; }

 private:
  bool is_outside(const fs::path& path) const;

  const Settings& settings_;
  const Surroundings& surroundings_;
  std::vector<UsedPath> used_;
};

}  // namespace felloe::wrapper
