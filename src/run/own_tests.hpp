// A verdict belongs to one wheel's bytes and one test. These rules say which later results may
// change the tests in a wheel's record. Nothing here touches a file.
#pragma once

#include "model/records.hpp"
#include "run/run.hpp"

namespace felloe::run {

// Whether the test of `build` is the one that the recorded wheel was built with.
bool is_own_test(const BuildRecord& record, const RunBuild& build);

// Adds what `felloe test` found. Any test can fail a wheel, but only its own can pass it. Returns
// whether the result was taken.
bool add_later_test(BuildRecord& record, const RunBuild& build, const TestRecord& test);

// For a new record of the same bytes. A failure stays until the same test has passed.
void carry_failures_over(const BuildRecord& earlier, BuildRecord& record);

}  // namespace felloe::run
