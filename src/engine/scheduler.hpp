// Runs a graph of jobs on this machine, each in a process of its own, within one budget of cores.
#pragma once

#include <functional>

#include "engine/results.hpp"

namespace felloe::engine {

struct RunOptions {
  fs::path folder;      // for logs and tasks
  std::string project;  // names the history
  unsigned cores = 1;
  unsigned retries = 0;
  bool rebuild = false;
  bool fail_fast = false;
  // By default all. What a wanted job needs must be wanted too, or have its outcome already.
  std::function<bool(std::size_t index)> wanted;
  bool settle_only = false;  // find kept results, and run nothing
};

// What the owner of the graph supplies. Any but `observe` may be empty.
struct Hooks {
  Observe observe;
  // An earlier job whose result serves this one too.
  std::function<std::optional<std::size_t>(std::size_t index)> stand_in;
  // Completes the spec of a job that is about to run.
  std::function<void(std::size_t index, Variables& spec)> prepare;
  // Called when a job starts, and when it ends.
  std::function<void(std::size_t index)> changed;
  std::function<void()> tick;
};

fs::path log_of(const fs::path& run_folder, const Job& job);

// Returns once every job is over. After an interrupt, those that were not are cancelled.
void run_graph(const std::vector<Job>& jobs, std::vector<Outcome>& outcomes,
               const RunOptions& options, const Hooks& hooks);

}  // namespace felloe::engine
