#include "runner/runner.hpp"

#include <gtest/gtest.h>

#include "runner/choose.hpp"
#include "runner/old_runtime.hpp"
#include "sample_settings.hpp"

namespace felloe::runner {
namespace {

using recipe::EnvironmentKind;
using recipe::TestRuntime;

RunnerKind on_x86(const environment::Settings& settings, TestRuntime runtime,
                  bool uses_gpu = false) {
  return choose_runner(settings, runtime, uses_gpu, Arch::x86_64);
}

std::string runtime_text(std::string_view platform) {
  return tools::request_text(old_runtime_request(sample_settings(platform).target));
}

TEST(ChooseRunner, FollowsTheRuntimeThatTheRecipeNames) {
  EXPECT_EQ(on_x86(sample_settings(), TestRuntime::oldest), RunnerKind::old_glibc);
  EXPECT_EQ(on_x86(sample_settings(), TestRuntime::native), RunnerKind::native);
}

TEST(ChooseRunner, ARealGpuNeedsTheMachinesGlibc) {
  EXPECT_EQ(on_x86(sample_settings(), TestRuntime::oldest, true), RunnerKind::native);
}

TEST(ChooseRunner, ACrossBuildAlwaysNeedsQemu) {
  EXPECT_EQ(on_x86(sample_settings("manylinux_2_28_aarch64"), TestRuntime::native),
            RunnerKind::qemu);
}

TEST(ChooseRunner, AnImageOfAnotherArchitectureRunsItsOwnPython) {
  EXPECT_EQ(on_x86(sample_settings("manylinux_2_28_i686", EnvironmentKind::container),
                   TestRuntime::native),
            RunnerKind::native);
}

TEST(ChooseRunner, WindowsNeedsWineOnlyAfterACrossBuild) {
  EXPECT_EQ(on_x86(sample_settings("win_amd64"), TestRuntime::native), RunnerKind::wine);
  EXPECT_EQ(on_x86(sample_settings("win_amd64", EnvironmentKind::host), TestRuntime::native),
            RunnerKind::native);
}

TEST(Obstacle, NamesTheMissingCpuFeatures) {
  EXPECT_EQ(obstacle(sample_settings(), {.missing_cpu_features = {"avx2", "fma"}}),
            "it needs a CPU with avx2, fma, and was not loaded");
}

TEST(Obstacle, AWindowsWheelWaitsForWine) {
  EXPECT_EQ(obstacle(sample_settings("win_amd64"), {}), "it needs wine, and was not loaded");
  EXPECT_FALSE(obstacle(sample_settings("win_amd64"), {.emulator = "/usr/bin/wine"}));
}

TEST(Obstacle, QemuIsNoneBecauseItIsInstalledOnDemand) {
  EXPECT_FALSE(obstacle(sample_settings("manylinux_2_28_aarch64"), {}));
}

TEST(ExamineMachine, APlainBuildDependsOnNothingOfIt) {
  EXPECT_EQ(to_json(examine_machine(sample_settings(), false)), to_json(Machine{}));
}

TEST(OldRuntime, X86GetsTheLibstdcxxOfItsPolicy) {
  EXPECT_EQ(runtime_text("manylinux_2_28_x86_64"),
            "conda linux-64 glibc 2.28 alone: libstdcxx-ng=7.3.0, libgcc-ng=7.3.0, "
            "sysroot_linux-64=2.28");
}

TEST(OldRuntime, OtherArchitecturesGetTheNewestLibstdcxx) {
  EXPECT_EQ(runtime_text("manylinux2014_aarch64"),
            "conda linux-aarch64 glibc 2.17 alone: libstdcxx, libgcc, sysroot_linux-aarch64=2.17");
}

TEST(OldRuntime, AGlibcThatIsNotOnOfferGetsTheNextNewerOrTheNewest) {
  EXPECT_EQ(runtime_text("manylinux_2_31_x86_64"), runtime_text("manylinux_2_34_x86_64"));
  EXPECT_EQ(runtime_text("manylinux_2_41_x86_64"), runtime_text("manylinux_2_39_x86_64"));
}

}  // namespace

}  // namespace felloe::runner
