#include "environment/docker_engines.hpp"

#include "base/child.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/log.hpp"

namespace felloe::environment {
namespace {

// Removes a container when it goes out of scope.
class Removal {
 public:
  Removal(const std::string& client, const Strings& options, const std::string& name)
      : command_{{client, "rm"}} {
    extend(command_.arguments, options);
    command_.arguments.push_back(name);
  }
  Removal(const Removal&) = delete;
  Removal& operator=(const Removal&) = delete;
  ~Removal() { run_to_the_end(command_); }

 private:
  Command command_;
};

std::string volume_option(const Mount& mount) {
  if (contains(mount.outside.string(), ":"))
    fail("{} cannot be mounted in a container, as its path has a colon", mount.outside);
  return fmt::format("--volume={}:{}{}", mount.outside, mount.inside,
                     mount.options.empty() ? "" : ":" + mount.options);
}

}  // namespace

bool Docker::works() {
  return find_program("docker") &&
         run_captured({{"docker", "version", "--format", "{{.Server.Version}}"}}).exit.ok();
}

bool Podman::works() {
  if (!find_program("podman")) return false;
  const CapturedOutput output =
      run_captured({{"podman", "info", "--format",
                     "{{.Host.Security.Rootless}} {{len .Host.IDMappings.UIDMap}}"}});
  // For a user without a range in /etc/subuid it answers, but cannot unpack an ordinary image.
  return output.exit.ok() && trim(output.out) != "true 1";
}

std::string Docker::client() const {
  if (find_program(name_of(kind()))) return name_of(kind());
  throw Error(fmt::format("there is no {} on PATH", kind()),
              "install it, or set environment.engine = \"bubblewrap\", which needs no installing");
}

std::optional<std::string> Docker::find_image(const std::string& name) {
  const CapturedOutput output =
      run_captured({{client(), "image", "inspect", "--format", "{{.Id}}", "--", name}});
  if (!output.exit.ok()) return std::nullopt;
  return replace_all(trim(output.out), "sha256:", "");
}

Strings Docker::local_images() const {
  return split_lines(capture({{client(), "images", "--format", "{{.Repository}}:{{.Tag}}"}}));
}

bool Docker::pull(const std::string& name) {
  return run_logged({{client(), "pull", "--", name}}).ok();
}

void Docker::build(const ImageBuild& build) const {
  Command command{{client(), "build", "--force-rm", "--file", build.dockerfile}, build.variables};
  extend(command.arguments, build.options);
  extend(command.arguments, {"--tag", build.tag, build.context});
  run_checked(command, fmt::format("{}: {} build", build.dockerfile, kind()));
}

std::string Docker::inner_user() const {
  if (user_and_group().starts_with("0:")) return "0:0";
  // A rootless daemon maps root to the user.
  const std::string options = capture({{client(), "info", "--format", "{{.SecurityOptions}}"}});
  return contains(options, "rootless") ? "0:0" : user_and_group();
}

Strings Docker::groups_to_add() const {
  return split_words(capture({{"id", "-G"}}));
}

Exit Docker::run(const Container& container) {
  const std::string name = "felloe-" + unique_name();
  Command command{{client(), "run", "--rm", "--name=" + name, "--user=" + inner_user(),
                   "--security-opt=label=disable", "--entrypoint=" + container.program.string()},
                  current_variables()};
  Strings& arguments = command.arguments;
  for (const auto& [variable_name, value] : container.variables) {
    // The client reads this variable itself, so it must keep the user's value.
    if (variable_name == "XDG_CACHE_HOME") {
      arguments.push_back("--env=XDG_CACHE_HOME=" + value);
      continue;
    }
    arguments.push_back("--env=" + variable_name);  // the client passes the value on
    (*command.variables)[variable_name] = value;
  }
  for (const Mount& mount : container.mounts) arguments.push_back(volume_option(mount));
  for (const std::string& device : container.devices) arguments.push_back("--device=" + device);
  if (container.gpu == AcceleratorKind::rocm) {
    // These devices belong to the groups render and video.
    extend(arguments, {"--device=/dev/kfd", "--device=/dev/dri"});
    for (const std::string& group : groups_to_add()) arguments.push_back("--group-add=" + group);
  }
  if (container.gpu == AcceleratorKind::cuda) arguments.push_back(nvidia_option());
  if (!container.shm_size.empty()) arguments.push_back("--shm-size=" + container.shm_size);
  if (!container.network.empty()) arguments.push_back("--network=" + container.network);
  if (container.interactive) arguments.emplace_back(terminal_input() ? "-it" : "-i");
  extend(arguments, container.engine_arguments);
  arguments.push_back(container.image);
  extend(arguments, container.arguments);
  const Removal removal(client(), removal_options(), name);
  return container.interactive ? run_interactively(command) : run_logged(command);
}

}  // namespace felloe::environment
