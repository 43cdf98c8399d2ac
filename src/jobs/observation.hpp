// Inputs that show only while a job runs. Its kept result holds while they stay the same.
#pragma once

#include "jobs/resources.hpp"

namespace felloe::jobs {

class Observer {
 public:
  Observer(const Setup& setup, const Resources& resources)
      : environment_(setup.settings.environment), resources_(resources) {}

  // Makes a file or folder of this machine an input of the job.
  void watch(const fs::path& path) const;
  // For an input that cannot be watched. The job then runs every time, and `--explain` shows
  // `reason`, such as "it installs from a branch, which may have moved".
  void cannot_be_reused(const std::string& reason) const;
  // Watches all that the compilers were told to use. Returns the folders of libraries.
  std::vector<fs::path> watch_compilers(const environment::Environment& environment) const;

 private:
  const recipe::Environment& environment_;
  const Resources& resources_;
};

// Of `folders`, those that outlast the job and belong to the machine.
std::vector<fs::path> outside_folders(std::vector<fs::path> folders, const Workspace& workspace);

}  // namespace felloe::jobs
