// Names the JSON type cheaply. Headers include this; only files that use it include json.hpp.
#pragma once

#include <nlohmann/json_fwd.hpp>

namespace felloe {
using Json = nlohmann::ordered_json;
}
