// The one place that picks an environment.
#include "base/error.hpp"
#include "environment/conda.hpp"
#include "environment/host.hpp"
#include "environment/inside_container.hpp"
#include "environment/modules.hpp"
#include "environment/windows_host.hpp"

namespace felloe::environment {
namespace {

using recipe::EnvironmentKind;

std::unique_ptr<Environment> choose_host(Request request) {
  switch (host_os()) {
    case Os::linux:
      return std::make_unique<HostEnvironment>(std::move(request));
    case Os::windows:
      return std::make_unique<WindowsHostEnvironment>(std::move(request));
  }
  fail("there is no host environment for this system");
}

Description describe_kind(const Settings& settings) {
  switch (settings.environment.kind) {
    case EnvironmentKind::conda:
      return CondaEnvironment::describe(settings);
    case EnvironmentKind::host:
      return HostEnvironment::describe();
    case EnvironmentKind::container:
      return ContainerEnvironment::describe(settings);
    case EnvironmentKind::modules:
      return ModulesEnvironment::describe(settings);
  }
  fail("there is no such kind of environment");
}

}  // namespace

std::unique_ptr<Environment> choose_environment(Request request) {
  switch (request.settings.environment.kind) {
    case EnvironmentKind::conda:
      return std::make_unique<CondaEnvironment>(std::move(request));
    case EnvironmentKind::host:
      return choose_host(std::move(request));
    case EnvironmentKind::container:
      return std::make_unique<ContainerEnvironment>(std::move(request));
    case EnvironmentKind::modules:
      return std::make_unique<ModulesEnvironment>(std::move(request));
  }
  fail("there is no such kind of environment");
}

Description describe(const Settings& settings) {
  Description description = describe_kind(settings);
  if (!settings.environment.setup.empty()) {
    description.is_pinned = false;
    description.actions.push_back("source " + settings.environment.setup);
  }
  // What a command can do depends on how the kernel confines it.
  if (settings.environment.confine) description.is_pinned = false;
  return description;
}

}  // namespace felloe::environment
