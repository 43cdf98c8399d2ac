// Makes the run for a project.
#pragma once

#include "run/local_executor.hpp"
#include "run/project.hpp"
#include "store/prune.hpp"

namespace felloe::run {

struct DriverOptions {
  std::string command;  // for the hint on how to rerun a build
  RunSettings settings;
  bool keep_folders = false;
  bool locking = false;  // only choose and fetch what each build needs
};

// The graph up to `until`, once the settings that later layers own have been checked.
Graph plan_project(const Project& project, Step until);

class Driver {
 public:
  Driver(const ProjectOptions& project, DriverOptions options);

  Run& run() { return run_; }
  const Project& project() const { return project_; }

  // Runs the jobs on this machine.
  void execute(Execution execution);

  // Stores the job's source, which is only worth doing once the job has to run.
  void prepare(std::size_t job, Json& placement);
  // For jobs that another process will run.
  void prepare_all();

 private:
  tools::PinSources choose_pins(const ProjectOptions& project) const;
  void only_fetch(std::size_t build);
  // A kept pass must not replace the failure that `felloe test` has recorded since.
  void repeat_failed_tests();

  DriverOptions options_;
  store::ActiveRun active_;
  Project project_;
  Run run_;
};

}  // namespace felloe::run
