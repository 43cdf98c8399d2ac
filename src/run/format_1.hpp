// Reads the runs that release 0.1.0 put into shared stores.
//
// In format 1 a job's spec and result were maps of text, and each job held its build's settings.
// They are turned into today's types here, so that no other code has to know of them.
#pragma once

#include "run/run.hpp"

namespace felloe::run {

Run run_from_format_1(const Json& json);
engine::Outcome outcome_from_format_1(const Json& json, Step step);

}  // namespace felloe::run
