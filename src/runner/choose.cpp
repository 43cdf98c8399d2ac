// The one place that picks a runner.
#include "runner/choose.hpp"

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/log.hpp"
#include "recipe/toolchain_table.hpp"
#include "runner/doctor.hpp"
#include "runner/foreign.hpp"
#include "runner/hardware.hpp"
#include "runner/native.hpp"
#include "runner/old_glibc.hpp"
#include "runner/qemu.hpp"
#include "runner/wine.hpp"

namespace felloe::runner {
namespace {

using environment::Settings;
using recipe::EnvironmentKind;
using recipe::TestRuntime;

// The other kinds build only for the machine, or the image, that they run on.
bool can_cross_compile(const Settings& settings) {
  return settings.environment.kind == EnvironmentKind::conda;
}

// Whether it is one that needs something of this machine, which no test's own settings change.
bool needs(RunnerKind kind, const Settings& settings) {
  return choose_runner(settings, TestRuntime::native, false, host_arch()) == kind;
}

// A conda environment has no C library of its own, so its tests run on the host's.
std::string native_name(EnvironmentKind kind) {
  return name_of(kind == EnvironmentKind::conda ? EnvironmentKind::host : kind);
}

RunnerKind choose_for_linux(const Settings& settings, bool wants_oldest, Arch machine) {
  const bool is_pypy = settings.python && settings.python->is_pypy();
  const bool is_beyond_conda = settings.target.libc == Libc::musl ||
                               recipe::find_zig_target(settings.target) != nullptr ||
                               (is_pypy && settings.target.arch != machine);
  if (can_cross_compile(settings) && is_beyond_conda) return RunnerKind::foreign;
  if (settings.target.arch != machine && (wants_oldest || can_cross_compile(settings)))
    return RunnerKind::qemu;
  return wants_oldest ? RunnerKind::old_glibc : RunnerKind::native;
}

}  // namespace

RunnerKind choose_runner(const Settings& settings, TestRuntime runtime, bool uses_gpu,
                         Arch machine) {
  switch (settings.target.os) {
    case Os::linux:
      // A GPU's driver is built for the machine's own glibc.
      return choose_for_linux(settings, runtime == TestRuntime::oldest && !uses_gpu, machine);
    case Os::windows:
      return can_cross_compile(settings) ? RunnerKind::wine : RunnerKind::native;
    case Os::macos:
      return RunnerKind::none;
  }
  fail("there is no runner for {}", settings.target.tag());
}

Machine examine_machine(const Settings& settings, bool needs_gpu) {
  Machine machine;
  machine.has_gpu =
      (needs_gpu || settings.accelerator.is_gpu()) && has_gpu(settings.accelerator.kind);
  if (settings.code.cpu_level)
    machine.missing_cpu_features = missing_cpu_features(*settings.code.cpu_level);
  if (needs(RunnerKind::wine, settings)) machine.emulator = find_wine().value_or("").string();
  if (needs(RunnerKind::foreign, settings)) {
    const Arch arch = settings.target.arch;
    machine.loader = find_loader(settings.target).value_or("").string();
    if (needs_qemu(arch)) machine.emulator = find_qemu(arch).value_or("").string();
  }
  return machine;
}

std::optional<std::string> obstacle(const Settings& settings, const Machine& machine) {
  if (!machine.missing_cpu_features.empty()) {
    return fmt::format("it needs a CPU with {}, and was not loaded",
                       join(machine.missing_cpu_features, ", "));
  }
  if (needs(RunnerKind::none, settings)) return "it needs a Mac, and was not loaded";
  if (needs(RunnerKind::wine, settings) && machine.emulator.empty())
    return "it needs wine, and was not loaded";
  if (!needs(RunnerKind::foreign, settings)) return std::nullopt;
  const Strings lacking = debian_packages_for(settings.target, machine);
  if (lacking.empty()) return std::nullopt;
  return fmt::format("it needs {}, and was not loaded", join(lacking, " and "));
}

std::optional<std::string> download_obstacle(tools::Provisioner& provisioner,
                                             const Settings& settings) {
  if (!needs(RunnerKind::foreign, settings)) return std::nullopt;
  try {
    ForeignRunner::install(provisioner, settings);
    return std::nullopt;
  } catch (const Error& error) {
    check_interrupt();
    log_line("hint: " + error.hint());
    return fmt::format("{}, so it was not loaded", error.what());
  }
}

std::unique_ptr<Runner> open_runner(environment::Environment& environment, TestRuntime runtime,
                                    bool uses_gpu) {
  const Settings& settings = environment.settings();
  environment.hide_build_libraries();
  switch (choose_runner(settings, runtime, uses_gpu, host_arch())) {
    case RunnerKind::native:
      return std::make_unique<NativeRunner>(environment, native_name(settings.environment.kind));
    case RunnerKind::old_glibc:
      return std::make_unique<OldGlibcRunner>(environment);
    case RunnerKind::qemu:
      return std::make_unique<QemuRunner>(environment.request().provisioner, settings);
    case RunnerKind::wine:
      return std::make_unique<WineRunner>(environment);
    case RunnerKind::foreign:
      return std::make_unique<ForeignRunner>(environment);
    case RunnerKind::none:
      break;
  }
  fail("there is no runner for {}", settings.target.tag());
}

void prepare_runner(tools::Provisioner& provisioner, const Settings& settings,
                    TestRuntime runtime) {
  switch (choose_runner(settings, runtime, false, host_arch())) {
    case RunnerKind::old_glibc:
      install_old_runtime(provisioner, settings);
      break;
    case RunnerKind::qemu:
      QemuRunner::install(provisioner, settings);
      break;
    case RunnerKind::native:
    case RunnerKind::none:
    case RunnerKind::foreign:  // the pin of uv pins its Pythons
    case RunnerKind::wine:     // the build has installed its Python
      break;
  }
}

std::vector<Ability> machine_abilities() {
  switch (host_os()) {
    case Os::linux:
      return linux_abilities();
    case Os::windows:
      return windows_abilities();
    case Os::macos:
      break;
  }
  return {};
}

}  // namespace felloe::runner
