// All that resolving knows of each system and each kind of environment. A new system or kind is a
// new case in choose.cpp; the other files of this folder only read these rules.
#pragma once

#include "base/shell_text.hpp"
#include "recipe/settings.hpp"

namespace felloe::recipe {

// For the system that felloe runs on.
struct HostRules {
  Os os;
  Arch arch;
  std::string default_platform;
  EnvironmentKind default_kind;
  ShellDialect shell;  // of the recipe's commands
  // Refuses a build that cannot be made on this system.
  void (*check)(const Build&, const Settings&, Arch);
};
HostRules rules_of_host(Os os, Arch arch = host_arch());
const HostRules& rules_of_this_host();

// The kind of machine that builds for `target` with no cross-compiling.
Machine native_machine(const Target& target);
// What a build asks of its machine, in words: "Windows x86_64". Empty where this machine will do
// as far as the recipe shows.
std::string needed_machine(const Build& build);
// The label of the services' own runner for such a machine; empty where they have none.
std::string hosted_runner(const Machine& machine);

// For the system that a wheel is built for.
struct TargetRules {
  std::string name;  // for messages
  bool conda_has_fortran = false;
  bool conda_has_rust = false;
  bool conda_has_libraries = false;  // so `environment.packages` are installed for it
  // Fills in the compiler of the conda environment, or refuses the build.
  void (*choose_conda_compiler)(Build&, const Settings&);
};
const TargetRules& rules_of_target(const Target& target);

struct KindRules {
  bool installs_tools = false;      // felloe brings the compilers and the Python
  bool uses_machine_tools = false;  // the compilers and the Python are this machine's
  bool runs_in_container = false;
  bool builds_for_site = false;  // its wheels run only where its libraries are installed
};
KindRules rules_of_kind(EnvironmentKind kind);

// A key of [environment] that only one kind takes.
struct KindSpecificKey {
  std::string name;
  EnvironmentKind kind;
  bool is_set;
};
std::vector<KindSpecificKey> kind_specific_keys(const Environment& environment);

}  // namespace felloe::recipe
