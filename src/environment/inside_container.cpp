#include "environment/inside_container.hpp"

#include "environment/image.hpp"

namespace felloe::environment {

Description ContainerEnvironment::describe(const Settings& settings) {
  const std::string& dockerfile = settings.environment.dockerfile;
  const std::string action = dockerfile.empty() ? "run in the image " + image_name(settings)
                                                : "run in an image built from " + dockerfile;
  return {.in_container = true, .actions = {action}};
}

Variables ContainerEnvironment::inherit() const {
  Variables all = current_variables();
  // A user whom the image does not know has no home folder to write to.
  if (all["HOME"].empty() || all["HOME"] == "/") all["HOME"] = request().work / "home";
  // Nor has such a user a name, and Python's getpass.getuser() would raise.
  all.emplace("USER", "felloe");
  return all;
}

std::optional<fs::path> ContainerEnvironment::find_utility(const std::string& name) const {
  // conda-forge's programs need glibc, which an image may lack.
  auto program = HostEnvironment::find_utility(name);
  if (program && runs(*program)) return program;
  return std::nullopt;
}

}  // namespace felloe::environment
