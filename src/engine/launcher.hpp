// How the scheduler starts jobs and tells the time. Unit tests put a fake in its place.
#pragma once

#include <chrono>
#include <memory>

#include "engine/job.hpp"

namespace felloe::engine {

class RunningJob {
 public:
  virtual ~RunningJob() = default;

  // Nothing while it runs. Then its result, in the state `done`, or its error.
  virtual std::optional<Outcome> poll() = 0;
  virtual void ask_to_stop() = 0;
  virtual void kill() = 0;
};

class Launcher {
 public:
  virtual ~Launcher() = default;

  // Throws where the job cannot be started.
  virtual std::unique_ptr<RunningJob> launch(std::size_t index, const Job& job, Task task) = 0;
  virtual double now() const = 0;  // seconds since 1970
  virtual void pause(std::chrono::milliseconds duration) = 0;
};

// Runs each job as `command` with the path of a task file added. Tasks and logs go into `folder`.
std::unique_ptr<Launcher> process_launcher(Strings command, fs::path folder);

}  // namespace felloe::engine
