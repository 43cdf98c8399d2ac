#include "environment/host.hpp"

#include "base/error.hpp"
#include "base/process.hpp"
#include "environment/host_python.hpp"
#include "environment/variables.hpp"
#include "store/cache.hpp"
#include "store/signature.hpp"
#include "toolchain/conda_packages.hpp"
#include "toolchain/host_compilers.hpp"

namespace felloe::environment {

Variables HostEnvironment::inherit() const {
  return passed_variables(split_words(
      "PATH HOME USER LOGNAME LANG LC_ALL LC_CTYPE CC CXX FC AR LD CFLAGS CXXFLAGS CPPFLAGS FFLAGS "
      "LDFLAGS CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH LIBRARY_PATH LD_LIBRARY_PATH "
      "PKG_CONFIG_PATH PKG_CONFIG_LIBDIR CMAKE_PREFIX_PATH CMAKE_ARGS CMAKE_GENERATOR "
      "CMAKE_TOOLCHAIN_FILE CUDA_HOME CUDA_PATH ROCM_PATH HIP_PATH JAVA_HOME CARGO_HOME "
      "RUSTUP_HOME PYENV_ROOT PYENV_VERSION NIX_*"));
}

Variables HostEnvironment::starting_variables() {
  inherited_ = inherit();
  return inherited_;
}

fs::path HostEnvironment::python() const {
  if (settings().environment.wants_conda_python()) return conda_python();
  if (const auto found = find_host_python(*this)) return *found;
  return fallback_python();
}

fs::path HostEnvironment::fallback_python() const {
  throw Error(fmt::format("there is no Python {} on PATH", python_of(settings()).name()),
              python_hint(*this, "its path"));
}

fs::path HostEnvironment::conda_python() const {
  return toolchain::linux_python(request().provisioner, python_of(settings()), settings().target,
                                 host_arch());
}

bool HostEnvironment::runs(const fs::path& program) const {
  // Through a shell, a program that cannot be started gives an exit code and no exception.
  const Command command{{"/bin/sh", "-c", "exec \"$0\" --version", program}, variables()};
  return run_process(command, [](std::string_view) {}).ok();
}

std::optional<fs::path> HostEnvironment::find_utility(const std::string& name) const {
  if (auto own = find(name); own && runs(*own)) return own;
  return toolchain::conda_program(request().provisioner, name);
}

Variables HostEnvironment::fingerprint() const {
  std::set<std::string> names;
  for (const auto& [name, value] : inherited_) names.insert(name);
  // Merging replaces nothing, so a value from the set-up script counts before an inherited one.
  Variables digests = Environment::fingerprint();
  digests.merge(variable_digests(request(), names, inherited_));
  digests.merge(machine_fingerprint());
  return digests;
}

Strings HostEnvironment::watched_programs() const {
  Strings programs = split_words(
      "cc c++ gcc g++ clang clang++ gfortran as ld cmake ninja make meson bazel nvcc hipcc rustc "
      "swig python3");
  for (const char* name : {"CC", "CXX", "FC"}) {
    if (variables().contains(name)) extend(programs, split_words(variables().at(name)));
  }
  return programs;
}

Variables HostEnvironment::machine_fingerprint() const {
  Variables signatures;
  for (const std::string& name : watched_programs()) {
    const auto found =
        contains(name, "/") ? find_program(name) : toolchain::find_compiler(name, variables());
    if (!found || is_inside(*found, cache_root())) continue;
    // pyenv writes its shims anew whenever a shell starts, so only their content counts.
    const bool is_shim = found->parent_path().filename() == "shims";
    signatures["program " + name] =
        is_shim ? store::content_digest(*found) : store::signature_of(*found);
  }
  for (const char* list :
       {"/var/lib/dpkg/status", "/var/lib/rpm/rpmdb.sqlite", "/var/lib/rpm/Packages",
        "/lib/apk/db/installed", "/usr/local/include"}) {
    if (fs::exists(list)) signatures[list] = store::signature_of(list);
  }
  // A set-up script can load modules on any host.
  for (const fs::path& file : folders_in(variables(), "_LMFILES_"))
    signatures["module " + file.string()] = store::content_digest(file);
  return signatures;
}

}  // namespace felloe::environment
