// Runs a graph of jobs within one budget of cores, and skips those whose result is kept.
#pragma once

#include "engine/inputs.hpp"
#include "engine/launcher.hpp"
#include "engine/results.hpp"

namespace felloe::engine {

struct RunOptions {
  std::string project;  // names the history
  std::string program;  // the digest of felloe itself, which is part of every key
  unsigned cores = 1;
  unsigned retries = 0;
  bool rebuild = false;
  bool fail_fast = false;
  // By default all. What a wanted job needs must be wanted too, or have its outcome already.
  std::function<bool(std::size_t index)> wanted;
  bool only_find_kept = false;  // find kept results, and run nothing
};

// What the owner of the graph supplies. Any but `observe` may be empty.
struct Hooks {
  Observe observe;
  NameInput name_input;
  // An earlier job whose result serves this one too. The job is then not started. If it has run
  // already, the jobs that need it are given the earlier one's output.
  std::function<std::optional<std::size_t>(std::size_t index)> substitute;
  // Whether a parallel job gets its cores as it needs them, and so reserves only one.
  std::function<bool(std::size_t index)> shares_cores;
  // Whether a job would gain from starting although those that it goes after have not ended. It is
  // asked again and again. The job still ends after them.
  std::function<bool(std::size_t index)> may_start_early;
  // Whether a job that could start should wait for an earlier one, which may well serve it.
  std::function<bool(std::size_t index)> should_wait;
  // Completes the placement of a job that is about to run.
  std::function<void(std::size_t index, Json& placement)> prepare;
  // Called when a job starts, and when it ends.
  std::function<void(std::size_t index)> changed;
  std::function<void()> tick;
};

// Returns once every job is over. After an interrupt, those that were not are cancelled.
void run_graph(const std::vector<Job>& jobs, std::vector<Outcome>& outcomes,
               const RunOptions& options, const Hooks& hooks, Launcher& launcher);

}  // namespace felloe::engine
