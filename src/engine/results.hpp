// Results that the cache keeps by their job's key.
#pragma once

#include <functional>

#include "engine/job.hpp"

namespace felloe::engine {

// Gives the digest that the observed thing has now.
using Observe = std::function<std::string(const Observation& observation)>;

// Where a result is kept but no longer holds, `reasons` gets the cause.
std::optional<Result> find_result(const std::string& key, const Observe& observe, Strings& reasons);
void keep_result(const std::string& key, const Result& result);
void forget_result(const std::string& key);

}  // namespace felloe::engine
