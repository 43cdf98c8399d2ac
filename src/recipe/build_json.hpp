// A Build as JSON, for plans, records and stored runs.
#pragma once

#include "recipe/build.hpp"

namespace felloe::recipe {

// The keys that differ from their defaults, by their dotted names and in their normal spelling.
// Keys that are a Secret are left out.
Json settings_json(const Build& build);
// The reverse. It also reads what the first release wrote, and passes over unknown keys.
void read_settings(const Json& settings, Build& build);

// Those less the keys for signing, with every secret masked.
Json public_settings(const Build& build);

}  // namespace felloe::recipe
