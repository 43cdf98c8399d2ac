// The one place that picks an environment, or a container's engine.
#include "base/error.hpp"
#include "environment/apptainer.hpp"
#include "environment/bubblewrap.hpp"
#include "environment/conda.hpp"
#include "environment/docker_engines.hpp"
#include "environment/host.hpp"
#include "environment/inside_container.hpp"
#include "environment/modules.hpp"
#include "environment/windows_host.hpp"

namespace felloe::environment {
namespace {

using recipe::ContainerEngine;
using recipe::EnvironmentKind;

std::unique_ptr<Environment> choose_host(Request request) {
  switch (host_os()) {
    case Os::linux:
      return std::make_unique<HostEnvironment>(std::move(request));
    case Os::windows:
      return std::make_unique<WindowsHostEnvironment>(std::move(request));
    case Os::macos:
      break;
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
  for (const std::string& command : settings.environment.before_all)
    description.actions.push_back("run " + command);
  return description;
}

ContainerEngine default_engine(const std::string& image) {
  if (Podman::works()) {
    const bool only_docker_has_it = !image.empty() && !Podman().find_image(image) &&
                                    Docker::works() && Docker().find_image(image);
    return only_docker_has_it ? ContainerEngine::docker : ContainerEngine::podman;
  }
  if (Docker::works()) return ContainerEngine::docker;
  return ContainerEngine::bubblewrap;
}

std::unique_ptr<Engine> choose_engine(ContainerEngine kind, const tools::PinSources& pins) {
  switch (kind) {
    case ContainerEngine::podman:
      return std::make_unique<Podman>();
    case ContainerEngine::docker:
      return std::make_unique<Docker>();
    case ContainerEngine::bubblewrap:
      return std::make_unique<Bubblewrap>(pins);
    case ContainerEngine::apptainer:
      return std::make_unique<Apptainer>(pins);
  }
  fail("there is no such container engine");
}

}  // namespace felloe::environment
