// On a fresh machine, fetches the Pythons and build requirements while the toolchain is installed.
//
// It only fills the cache. Each compile job still installs what it needs, and reports what fails,
// so nothing that a prefetch says is shown or recorded.
#pragma once

#include <deque>

#include "engine/launcher.hpp"
#include "run/run.hpp"

namespace felloe::run {

class Prefetcher {
 public:
  explicit Prefetcher(const Run& run);

  // Starts the next prefetch once the last has ended. It is to be called many times a second.
  void advance();

 private:
  const Run& run_;
  std::deque<std::size_t> compile_jobs_;
  TempDir folder_;
  std::unique_ptr<engine::Launcher> launcher_;
  std::unique_ptr<engine::RunningJob> running_;  // it ends with this object
};

}  // namespace felloe::run
