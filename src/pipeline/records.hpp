// What is written down of a run. docs/outputs.md describes both formats.
#pragma once

#include "base/json.hpp"
#include "pipeline/run.hpp"

namespace felloe::pipeline {

Json build_record(const Run& run, std::size_t build);
Json test_record(const Run& run, std::size_t build);  // an entry of its "tests"
Json run_record(const Run& run);

// The settings, less any that may hold a password or a PIN.
Json public_settings(const recipe::Build& build);

struct CacheUse {
  std::uint64_t hits = 0, misses = 0;
};
// Nothing for a job that did not run now, or compiled nothing through ccache.
std::optional<CacheUse> ccache_use(const engine::Outcome& outcome);

// The time of the build's jobs, shared ones included.
double seconds_of(const Run& run, std::size_t build);
Strings warnings_of(const Run& run, std::size_t build);

}  // namespace felloe::pipeline
