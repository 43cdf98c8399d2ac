// Makes the run for a project.
#pragma once

#include "pipeline/executors.hpp"
#include "store/prune.hpp"

namespace felloe::pipeline {

struct DriverOptions {
  std::string command;  // for the hint on how to rerun a build
  std::string until = "test";
  unsigned retries = 0;
  bool rebuild = false, keep = false;
  bool locking = false;  // only choose and fetch what each build needs
};

class Driver {
 public:
  Driver(const ProjectOptions& project, DriverOptions options);

  Run& run() { return run_; }
  const Project& project() const { return project_; }

  // Runs the jobs on this machine.
  void execute(Execution execution);
  // Stores the job's source, and completes its spec.
  void prepare(std::size_t job, Variables& spec);
  // For jobs that another process will run.
  void prepare_all();

 private:
  DriverOptions options_;
  store::ActiveRun active_;
  Project project_;
  Run run_;
};

}  // namespace felloe::pipeline
