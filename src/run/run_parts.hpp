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
  std::string attempt, test_digest;  // of the build, as it was stored then
  std::string stage;
};
FELLOE_FIELDS(LaterOutcome, build, wheel, step, outcome, attempt, test_digest, stage)

// Each counts only for the very bytes and the test that it was about, and the newest verdict holds.
// Where the build has been stored anew under the same id, only the failures of before still count.
void apply_later_outcomes(Run& run, std::vector<LaterOutcome> outcomes);

// A finished wheel whose run stopped early waits for its scan and test, as one that needs a GPU
// does.
void mark_unchecked_as_pending(Run& run);

}  // namespace felloe::run
