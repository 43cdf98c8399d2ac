// Taking a run apart into its builds for a shared store, and putting it together again.
#pragma once

#include "run/run.hpp"

namespace felloe::run {

// The build's jobs alone, numbered anew, and without its settings for this machine.
Run part_of(const Run& run, std::size_t build);
void append_part(Run& run, Run part);

// A scan or a test that ran after the build was stored.
struct LaterOutcome {
  std::string build;
  std::string wheel;  // its SHA-256
  Step step = Step::test;
  engine::Outcome outcome;
};
FELLOE_FIELDS(LaterOutcome, build, wheel, step, outcome)

// It counts only for the very bytes that it was about, and the newest verdict holds.
void apply_later_outcome(Run& run, const LaterOutcome& later);

// A finished wheel whose run stopped early waits for its scan and test, as one that needs a GPU
// does.
void mark_unchecked_as_pending(Run& run);

}  // namespace felloe::run
