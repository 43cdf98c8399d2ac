#include "ci/choose.hpp"

#include <algorithm>

namespace felloe::ci {

bool runs_on_windows(const recipe::Build& build, const Strings& labels) {
  switch (build.target().os) {
    case Os::linux:
      return false;
    case Os::windows:
      break;
  }
  const auto says_windows = [](const auto& label) {
    return to_lower(label).starts_with("windows");
  };
  return build.other_machine || build.environment.kind != recipe::EnvironmentKind::conda ||
         std::ranges::any_of(labels, says_windows);
}

Strings system_programs(const recipe::Build& build) {
  switch (build.target().os) {
    case Os::linux:
      return {};
    case Os::windows:
      break;
  }
  return build.authenticode.key.empty() ? Strings{"wine"} : Strings{"wine", "osslsigncode"};
}

}  // namespace felloe::ci
