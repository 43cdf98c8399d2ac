#include <algorithm>

#include "diff/earlier_wheel.hpp"
#include "diff/losses.hpp"

namespace felloe::diff {
namespace {

// `linux_*` names no oldest system, but it promises nothing either.
bool covers(const Target& now, const Target& earlier) {
  return !earlier.is_portable() || (now.is_portable() && now.oldest <= earlier.oldest);
}

void add_platforms(const wheel::WheelName& before, const wheel::WheelName& after, Strings& lost) {
  if (has(after.platform_tags, "any")) return;
  const std::string now = join(after.platform_tags, ".");
  if (has(before.platform_tags, "any")) lost.push_back("was for any platform, and this is " + now);
  const auto earlier = oldest_target_of(before);
  const auto current = oldest_target_of(after);
  if (earlier && current && are_for_one_machine(before, after) && !covers(*current, *earlier))
    lost.push_back(fmt::format("was {}, and this is {}", earlier->tag(), current->tag()));
}

void add_pythons(const wheel::WheelName& before, const wheel::WheelName& after, Strings& lost) {
  for (const char* stable : {"abi3", "abi3t"}) {
    if (!has(before.abi_tags, stable) || has(after.abi_tags, "none")) continue;
    const bool is_threaded = after.abi_tags.front().ends_with('t');
    if (is_threaded != (std::string_view(stable) == "abi3t") && !has(after.abi_tags, stable))
      continue;
    if (has(after.abi_tags, stable) && oldest_python_of(after) <= oldest_python_of(before))
      continue;
    lost.push_back(fmt::format("was {}-{}, and this is {}-{}", join(before.python_tags, "."),
                               stable, join(after.python_tags, "."), join(after.abi_tags, ".")));
  }
}

}  // namespace

Strings lost_tags(const wheel::WheelName& before, const wheel::WheelName& after) {
  Strings lost;
  add_platforms(before, after, lost);
  add_pythons(before, after, lost);
  return lost;
}

}  // namespace felloe::diff
