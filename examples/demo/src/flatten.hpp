#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace flatyaml {

using Pairs = std::vector<std::pair<std::string, std::string>>;

// Each scalar of the first document, behind its path: "a: [x]" gives {"a.0", "x"}.
// Throws std::invalid_argument where the text is not YAML, or has no flat form.
Pairs flatten(std::string_view text);

}  // namespace flatyaml
