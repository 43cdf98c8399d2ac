#include "recipe/choose.hpp"

#include "recipe/conda_compilers.hpp"
#include "recipe/toolchain_table.hpp"

namespace felloe::recipe {
namespace {

void check_on_linux(const Build& build, const Settings& settings, Arch machine) {
  const Target& target = build.target();
  const KindRules kind = rules_of_kind(build.environment.kind);
  // The conda environment does not cross-compile GPU code.
  const std::string hint =
      build.accelerator().is_gpu() ? "" : "use kind = \"conda\", which cross-compiles";
  if (kind.uses_machine_tools && target.os != Os::macos && target.arch != machine) {
    settings.refuse({"environment.kind"},
                    fmt::format("this machine's own tools do not build for {}", target.arch), hint);
  }
  if (!kind.installs_tools && target.os != Os::linux) {
    settings.refuse({"environment.kind"},
                    fmt::format("kind = \"{}\" does not build for {} from here",
                                build.environment.kind, rules_of_target(target).name),
                    hint);
  }
}

void check_on_windows(const Build& build, const Settings& settings, Arch /*machine*/) {
  if (build.target().os != Os::windows) {
    settings.refuse({},
                    fmt::format("on Windows, felloe does not build for {}", build.target().tag()),
                    "choose the Windows builds with --platform, and build the others on Linux");
  }
  if (build.environment.kind != EnvironmentKind::host) {
    settings.refuse(
        {"environment.kind"},
        fmt::format("kind = \"{}\" does not work on Windows", build.environment.kind),
        "use kind = \"host\", and name a script such as vcvarsall.bat in environment.setup");
  }
  if (build.environment.wants_conda_python()) {
    settings.refuse({"environment.python"}, "on Windows, felloe installs no Python",
                    "name an installed one");
  }
  if (build.environment.compiler) {
    settings.refuse({"environment.compiler"}, "on Windows, the set-up script chooses the compiler",
                    "name one such as vcvarsall.bat in environment.setup");
  }
}

}  // namespace

HostRules rules_of_host(Os os, Arch arch) {
  switch (os) {
    case Os::linux:
      return {.os = os,
              .arch = arch,
              .default_platform = "manylinux_2_28",
              .default_kind = EnvironmentKind::conda,
              .shell = ShellDialect::posix,
              .check = check_on_linux};
    case Os::windows:
      return {.os = os,
              .arch = arch,
              .default_platform = "win_amd64",
              .default_kind = EnvironmentKind::host,
              .shell = ShellDialect::cmd,
              .check = check_on_windows};
    case Os::macos:
      break;
  }
  fail("felloe does not run on this system");
}

const HostRules& rules_of_this_host() {
  static const HostRules rules = rules_of_host(host_os());
  return rules;
}

Machine native_machine(const Target& target) {
  switch (target.os) {
    case Os::linux:
      return {target.os, target.arch};
    case Os::windows:
      // Visual Studio on x86-64 builds for every Windows architecture.
      return {target.os, Arch::x86_64};
    case Os::macos:
      // felloe does not run on a Mac.
      return {Os::linux, Arch::x86_64};
  }
  fail("felloe does not build for this system");
}

std::string needed_machine(const Build& build) {
  Strings needs;
  if (const auto& machine = build.other_machine)
    needs.push_back(fmt::format("{} {}", rules_of_target({.os = machine->os}).name, machine->arch));
  if (!build.environment.modules.empty())
    needs.push_back("a machine with the modules " + join(build.environment.modules, " "));
  return join(needs, ", ");
}

std::string hosted_runner(const Machine& machine) {
  switch (machine.os) {
    case Os::linux:
      if (machine.arch == Arch::aarch64) return "ubuntu-24.04-arm";
      return machine.arch == Arch::x86_64 ? "ubuntu-latest" : "";
    case Os::windows:
      return "windows-latest";
    case Os::macos:
      return machine.arch == Arch::aarch64 ? "macos-latest" : "macos-15-intel";
  }
  return "";
}

const TargetRules& rules_of_target(const Target& target) {
  static const TargetRules gcc_rules{.name = "Linux",
                                     .conda_has_fortran = true,
                                     .conda_has_rust = true,
                                     .conda_has_libraries = true,
                                     .choose_conda_compiler = choose_conda_gcc};
  static const TargetRules zig_rules{.name = "Linux", .choose_conda_compiler = choose_conda_clang};
  static const TargetRules windows_rules{
      .name = "Windows", .conda_has_libraries = true, .choose_conda_compiler = choose_conda_mingw};
  static const TargetRules macos_rules{.name = "macOS",
                                       .conda_has_rust = true,
                                       .conda_has_libraries = true,
                                       .choose_conda_compiler = choose_conda_clang};
  switch (target.os) {
    case Os::linux:
      return find_zig_target(target) != nullptr ? zig_rules : gcc_rules;
    case Os::windows:
      return windows_rules;
    case Os::macos:
      return macos_rules;
  }
  fail("felloe does not build for this system");
}

KindRules rules_of_kind(EnvironmentKind kind) {
  switch (kind) {
    case EnvironmentKind::conda:
      return {.installs_tools = true};
    case EnvironmentKind::host:
      return {.uses_machine_tools = true};
    case EnvironmentKind::container:
      return {.runs_in_container = true};
    case EnvironmentKind::modules:
      return {.uses_machine_tools = true, .builds_for_site = true};
  }
  fail("there is no such kind of environment");
}

std::vector<KindSpecificKey> kind_specific_keys(const Environment& environment) {
  return {{"environment.packages", EnvironmentKind::conda, !environment.packages.empty()},
          {"environment.sdk", EnvironmentKind::conda, !environment.sdk.empty()},
          {"environment.cudnn", EnvironmentKind::conda, !environment.cudnn.empty()},
          {"environment.modules", EnvironmentKind::modules, !environment.modules.empty()},
          {"environment.image", EnvironmentKind::container, !environment.image.empty()},
          {"environment.before-all", EnvironmentKind::container, !environment.before_all.empty()},
          {"environment.dockerfile", EnvironmentKind::container, !environment.dockerfile.empty()}};
}

}  // namespace felloe::recipe
