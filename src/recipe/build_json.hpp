// A Build as JSON, for jobs, plans and records.
#pragma once

#include "base/json.hpp"
#include "recipe/build.hpp"

namespace felloe::recipe {

// The keys that differ from their defaults, by their dotted names.
Json settings_json(const Build& build);

std::string encode(const Build& build);
Build decode(std::string_view text);

// With every key at its default that could change a result but is not an input of that job, so
// that the job cannot depend on it.
Build restricted(Build build, unsigned affected);

// The JSON text of each such key that can change the result of the job `affected`.
Variables settings_affecting(const Build& build, unsigned affected);

}  // namespace felloe::recipe
