#include "ci/choose.hpp"

#include <algorithm>

#include "recipe/choose.hpp"
#include "recipe/toolchain_table.hpp"
#include "runner/foreign.hpp"

namespace felloe::ci {
namespace {

// Those that its tests need on the service's usual machine.
Strings linux_programs(const recipe::Build& build) {
  const Target& target = build.target();
  if (build.environment.kind != recipe::EnvironmentKind::conda || !build.ci.test_runner.empty() ||
      recipe::find_zig_target(target) == nullptr)
    return {};
  // Another processor's musl is only there for a machine that has added that architecture.
  if (target.libc == Libc::musl && target.arch != Arch::x86_64) return {};
  return runner::debian_packages_for(target, {});
}

}  // namespace

bool runs_on_windows(const recipe::Build& build, const Strings& labels) {
  switch (build.target().os) {
    case Os::linux:
    case Os::macos:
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
      return linux_programs(build);
    case Os::macos:
      return {};
    case Os::windows:
      break;
  }
  return build.authenticode.key.empty() ? Strings{"wine"} : Strings{"wine", "osslsigncode"};
}

std::string hosted_tester(const recipe::Build& build) {
  switch (build.target().os) {
    case Os::linux:
    case Os::windows:
      break;
    case Os::macos:
      return recipe::hosted_runner({Os::macos, build.target().arch});
  }
  return "";
}

}  // namespace felloe::ci
