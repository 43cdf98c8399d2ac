// Takes a project through its graph.
#pragma once

#include "engine/scheduler.hpp"
#include "pipeline/run.hpp"
#include "store/prune.hpp"
#include "tools/pins.hpp"

namespace felloe::pipeline {

struct DriverOptions {
  std::string command;  // for the hint on how to rerun a build
  std::string until = "test";
  unsigned cores = 1;
  unsigned retries = 0;
  bool rebuild = false, fail_fast = false, keep = false;
  bool explain = false, show_logs = false;
  bool locking = false;  // only choose and fetch what each build needs
};

class Driver {
 public:
  Driver(const ProjectOptions& project, DriverOptions options);

  Run& run() { return run_; }
  const Project& project() const { return project_; }

  // Runs the first `count` jobs, by default all. `changed` is called after each event.
  void execute(const std::function<void()>& changed = {}, std::optional<std::size_t> count = {});
  // Stores the job's source, and completes its spec.
  void prepare(std::size_t job, Variables& spec);

 private:
  DriverOptions options_;
  store::ActiveRun active_;
  Project project_;
  tools::PinSources pin_sources_;
  Run run_;
};

}  // namespace felloe::pipeline
