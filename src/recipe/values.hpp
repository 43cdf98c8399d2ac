// Parses the values that felloe knows the meaning of. Each parser takes every accepted spelling,
// and throws a usage error for anything else.
#pragma once

#include "model/build_id.hpp"
#include "recipe/choices.hpp"

namespace felloe::recipe {

// Those of a default matrix: oldest first, and the free-threaded ones last.
const std::vector<Interpreter>& supported_pythons();
bool is_default_everywhere(const Interpreter& python);
bool is_default_for(const Interpreter& python, const Target& target);
Strings names_of_pythons(const std::vector<Interpreter>& pythons);
// "3.12", "cp312", "python3.12" or "312". Any release from the oldest supported one on is taken:
// whether it exists shows when it is installed.
std::optional<Interpreter> find_python(std::string_view text);
Interpreter parse_python(std::string_view text);

struct Platform {
  Target target;
  std::string label;  // as it was typed, which may be an alias, but always with its architecture

  bool operator==(const Platform&) const = default;
};
// A tag that lacks its architecture gets this machine's.
Platform parse_platform(std::string_view text);

Accelerator parse_accelerator(std::string_view text);
Compiler parse_compiler(std::string_view text);
CpuLevel parse_cpu_level(std::string_view text);

// The seconds in "90", "90s", "15m" or "1.5h".
double parse_duration(std::string_view text);

// Throws the usage error `"TEXT" is not WHAT`.
[[noreturn]] void refuse_value(std::string_view text, std::string_view what,
                               const std::string& hint = {});

}  // namespace felloe::recipe
