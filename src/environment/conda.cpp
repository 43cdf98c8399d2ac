#include "environment/conda.hpp"

#include "environment/stand_ins.hpp"
#include "model/package_managers.hpp"
#include "toolchain/build_systems.hpp"
#include "toolchain/conda_packages.hpp"
#include "toolchain/wrappers.hpp"
#include "wrapper/paths.hpp"

namespace felloe::environment {
namespace {

// The host's ordinary commands, without those that would bring its compilers or libraries in.
fs::path host_commands(tools::Provisioner& provisioner) {
  static const Strings left_out = split_words(
      "*gcc* *g++* *gfortran* cc c++ c89* c99* cpp cpp-* f77 f95 clang* flang* ld ld.* lld* gold "
      "mold as *-linux-gnu-* *-config *_config *pkgconf* cmake ccmake ctest cpack meson ninja "
      "python?* pip* cython* nvcc hipcc* mpi* ccache pacman");
  toolchain::FolderContent content;
  for (const char* folder : {"/usr/bin", "/bin", "/usr/sbin", "/sbin"}) {
    std::error_code missing;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, missing)) {
      const std::string name = entry.path().filename();
      if (glob_match_any(left_out, name) || is_package_manager(name)) continue;
      content.links.emplace("bin/" + name, entry.path());
    }
  }
  // Some scripts run before the build's own Python is there.
  if (fs::exists("/usr/bin/python3"))
    content.links.insert({{"bin/python3", "/usr/bin/python3"}, {"bin/python", "/usr/bin/python3"}});
  return toolchain::make_tool_folder(provisioner, "commands", content) / "bin";
}

}  // namespace

Description CondaEnvironment::describe(const Settings& settings) {
  const Strings specs = toolchain::choose_toolchains(settings).conda_specifications(settings);
  return {.is_pinned = settings.environment.toolkit.empty() && settings.environment.sdk.empty(),
          .actions = {"install from conda-forge: " + join(specs, ", ")}};
}

fs::path CondaEnvironment::python() const {
  return toolchain::linux_python(request().provisioner, python_of(settings()), settings().target,
                                 host_arch());
}

Variables CondaEnvironment::starting_variables() {
  std::string search_path = write_system_stand_ins(request()).string() + ":";
  if (settings().environment.confine)
    search_path += (wrapper::machine_folder(request().work) / "usr/local/bin").string() + ":";
  search_path += host_commands(request().provisioner).string();
  // A test may use any of the machine's programs.
  if (request().purpose == Purpose::test) search_path += ":/usr/bin:/bin";
  return {{"PATH", search_path}, {"HOME", request().work / "home"}, {"LANG", "C.UTF-8"}};
}

void CondaEnvironment::pass_path(const std::string& path) {
  variables()["PATH"] += ":" + path;
}

void CondaEnvironment::before_setup() {
  if (request().purpose != Purpose::compile) return;
  if (sandbox()) toolchain::add_prefix(variables(), sandbox()->usr_local());
  activate_toolchains();
}

std::optional<fs::path> CondaEnvironment::find_utility(const std::string& name) const {
  return toolchain::conda_program(request().provisioner, name);
}

}  // namespace felloe::environment
