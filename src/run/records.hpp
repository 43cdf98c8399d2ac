// Fills the records of model/records.hpp from a run.
#pragma once

#include "run/run.hpp"

namespace felloe::run {

BuildRecord build_record(const Run& run, const Reports& reports, std::size_t build);
TestRecord test_record(const Run& run, std::size_t job);
RunRecord run_record(const Run& run, const Reports& reports);

// Nothing for a job that did not run now, or compiled nothing through ccache.
std::optional<CacheUse> ccache_use(const engine::Outcome& outcome);
// The time of the build's jobs, shared ones included.
double seconds_of(const Run& run, std::size_t build);
Strings warnings_of(const Run& run, std::size_t build);
std::optional<RuntimeFacts> runtime_of(const Run& run, std::size_t build);

// Each takes the place of any finding that has its fingerprint.
void add_findings(Json& findings, const Json& more);

}  // namespace felloe::run
