// The one place that picks toolchains.
#include "base/error.hpp"
#include "recipe/toolchain_table.hpp"
#include "toolchain/apple_clang.hpp"
#include "toolchain/conda_gcc.hpp"
#include "toolchain/cuda.hpp"
#include "toolchain/host_compilers.hpp"
#include "toolchain/mingw.hpp"
#include "toolchain/msvc.hpp"
#include "toolchain/rocm.hpp"
#include "toolchain/rust.hpp"
#include "toolchain/stack.hpp"
#include "toolchain/zig_linux.hpp"

namespace felloe::toolchain {
namespace {

using recipe::EnvironmentKind;

struct Choice {
  std::unique_ptr<Compilers> compilers;
  ToolkitSource toolkit_source;
};

Choice from_conda(const Target& target) {
  switch (target.os) {
    case Os::linux:
      if (recipe::find_zig_target(target) != nullptr)
        return {std::make_unique<ZigLinux>(), ToolkitSource::conda};
      return {std::make_unique<CondaGcc>(), ToolkitSource::conda};
    case Os::windows:
      return {std::make_unique<Mingw>(), ToolkitSource::conda};
    case Os::macos:
      return {std::make_unique<AppleClang>(), ToolkitSource::conda};
  }
  fail("the conda environment has no toolchain for {}", target.tag());
}

Choice from_machine(const Target& target) {
  switch (target.os) {
    case Os::linux:
      return {std::make_unique<HostCompilers>(), ToolkitSource::linux_machine};
    case Os::windows:
      return {std::make_unique<Msvc>(), ToolkitSource::windows_machine};
    case Os::macos:
      break;
  }
  fail("this machine's own tools do not build for {}", target.tag());
}

Choice choose_compilers(const Settings& settings) {
  switch (settings.environment.kind) {
    case EnvironmentKind::conda:
      return from_conda(settings.target);
    case EnvironmentKind::host:
    case EnvironmentKind::container:
    case EnvironmentKind::modules:
      return from_machine(settings.target);
  }
  fail("there is no toolchain for this kind of environment");
}

}  // namespace

Stack choose_toolchains(const Settings& settings) {
  Choice choice = choose_compilers(settings);
  Stack stack(std::move(choice.compilers));
  if (settings.environment.rust.value_or(false)) stack.push(std::make_unique<Rust>());
  switch (settings.accelerator.kind) {
    case AcceleratorKind::cpu:
      break;
    case AcceleratorKind::cuda:
      stack.push(std::make_unique<Cuda>(choice.toolkit_source));
      break;
    case AcceleratorKind::rocm:
      stack.push(std::make_unique<Rocm>(choice.toolkit_source));
      break;
  }
  return stack;
}

}  // namespace felloe::toolchain
