#include "linkage/cpu_level.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace felloe::linkage {

unsigned parse_cpu_level(std::string_view name) {
  const std::string plain = replace_all(to_lower(name), "_", "-");
  if (plain.empty() || plain == "baseline") return 1;
  for (unsigned level = 1; level <= 4; ++level) {
    if (plain == cpu_level_name(level) || plain == fmt::format("v{}", level)) return level;
  }
  throw Error(fmt::format("there is no CPU level {}", name),
              "choose from x86-64, x86-64-v2, x86-64-v3, x86-64-v4", ExitCode::usage);
}

std::string cpu_level_name(unsigned level) {
  return level <= 1 ? "x86-64" : fmt::format("x86-64-v{}", level);
}

}  // namespace felloe::linkage
