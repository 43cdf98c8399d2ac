#include <gtest/gtest.h>

#include "sample_settings.hpp"
#include "toolchain/conda_gcc.hpp"
#include "toolchain/cuda.hpp"
#include "toolchain/mingw.hpp"
#include "toolchain/msvc.hpp"
#include "toolchain/rocm.hpp"

namespace felloe::toolchain {
namespace {

using recipe::BuildType;
using recipe::CompilerFamily;
using recipe::CpuLevel;
using recipe::DebugInfo;

Flags x86_flags(const recipe::CodeOptions& code, Language language = Language::cxx) {
  return elf_flags(code, Arch::x86_64, language);
}

TEST(ElfFlags, DefaultsAreLineTablesAndABuildId) {
  EXPECT_EQ(x86_flags({}).first, (Strings{"-g1", cache_map_flag()}));
  EXPECT_EQ(x86_flags({}).link_first, Strings{"-Wl,--build-id=sha1"});
}

TEST(ElfFlags, FullDebugInformation) {
  EXPECT_TRUE(has(x86_flags({.debug_info = DebugInfo::full}).first, "-g"));
}

TEST(ElfFlags, NoDebugInformationNeedsNoBuildId) {
  const Flags flags = x86_flags({.debug_info = DebugInfo::none});
  EXPECT_EQ(flags.first, Strings{cache_map_flag()});
  EXPECT_TRUE(flags.link_first.empty());
}

TEST(ElfFlags, CpuLevelReachesTheCompiler) {
  EXPECT_TRUE(has(x86_flags({.cpu_level = CpuLevel::v3}).first, "-march=x86-64-v3"));
}

TEST(ElfFlags, HardeningProtectsBranchesInTheWayOfTheArchitecture) {
  const Strings x86 = x86_flags({.hardening = true}).first;
  const Strings arm = elf_flags({.hardening = true}, Arch::aarch64, Language::c).first;
  EXPECT_TRUE(has(x86, "-fcf-protection=full"));
  EXPECT_FALSE(has(x86, "-mbranch-protection=standard"));
  EXPECT_TRUE(has(arm, "-mbranch-protection=standard"));
  EXPECT_FALSE(has(arm, "-fcf-protection=full"));
}

TEST(ElfFlags, OnlyOptimisedCodeIsFortified) {
  EXPECT_TRUE(has(x86_flags({.hardening = true}).first, "-D_FORTIFY_SOURCE=2"));
  EXPECT_FALSE(
      has(x86_flags({.type = BuildType::debug, .hardening = true}).first, "-D_FORTIFY_SOURCE=2"));
}

TEST(ElfFlags, FortranGetsNoMacros) {
  for (const std::string& flag :
       x86_flags({.cxx11_abi = true, .hardening = true}, Language::fortran).first)
    EXPECT_FALSE(flag.starts_with("-D")) << flag;
}

TEST(ElfFlags, OnlyProgramsGetARunPath) {
  Flags flags;
  add_elf_folders({.library_folders = {"/deps/lib"}}, Language::c, flags);
  EXPECT_TRUE(has(flags.link_last, "-L/deps/lib"));
  EXPECT_FALSE(has(flags.link_last, "-rpath"));
  EXPECT_TRUE(has(flags.program_last, "-rpath"));
}

TEST(CondaGccFlags, Manylinux2014HasTheOldStringAbi) {
  const std::string flag = "-D_GLIBCXX_USE_CXX11_ABI=0";
  EXPECT_TRUE(
      has(conda_gcc_flags(sample_settings("manylinux2014_x86_64"), Language::cxx).first, flag));
  EXPECT_FALSE(has(conda_gcc_flags(sample_settings(), Language::cxx).first, flag));
}

TEST(CondaGccFlags, LibrariesAreMarkedOnlyWithStandardCpuLevels) {
  Settings settings = sample_settings();
  settings.code.cpu_level = CpuLevel::v3;
  EXPECT_EQ(conda_gcc_flags(settings, Language::c).library_first, Strings{"-Wl,-z,x86-64-v3"});
  settings.code.cpu_level = CpuLevel::avx;
  EXPECT_TRUE(conda_gcc_flags(settings, Language::c).library_first.empty());
}

TEST(MingwFlags, OnlyClangWritesCodeView) {
  EXPECT_TRUE(has(mingw_flags({}, CompilerFamily::clang).first, "-gcodeview"));
  EXPECT_FALSE(has(mingw_flags({}, CompilerFamily::gcc).first, "-gcodeview"));
}

TEST(MingwFlags, NoDebugInformationMeansNoPdb) {
  EXPECT_TRUE(has(mingw_flags({}, CompilerFamily::gcc).link_last, "-Wl,--pdb="));
  EXPECT_FALSE(has(mingw_flags({.debug_info = DebugInfo::none}, CompilerFamily::gcc).link_last,
                   "-Wl,--pdb="));
}

TEST(MsvcFlags, CpuLevelBecomesAnArchOption) {
  EXPECT_EQ(msvc_flags({.cpu_level = CpuLevel::v3}, Arch::x86_64).compile,
            (Strings{"/Brepro", "/arch:AVX2", "/Z7"}));
}

TEST(MsvcFlags, ArmHasNoShadowStack) {
  EXPECT_TRUE(has(msvc_flags({.hardening = true}, Arch::x86_64).link, "/CETCOMPAT"));
  EXPECT_FALSE(has(msvc_flags({.hardening = true}, Arch::aarch64).link, "/CETCOMPAT"));
}

TEST(GpuTargets, CudaTargetsAreSpelledForCMakeAndPyTorch) {
  EXPECT_EQ(cuda_target_variables({"sm_80", "sm_90a", "sm_120", "compute_120"}),
            (Variables{{"CUDAARCHS", "80-real;90a-real;120-real;120-virtual"},
                       {"TORCH_CUDA_ARCH_LIST", "8.0;9.0a;12.0+PTX"}}));
}

TEST(GpuTargets, RocmTargetsAreJoinedAsEachReaderWants) {
  const Variables variables = rocm_target_variables({"gfx90a", "gfx1100"});
  EXPECT_EQ(variables.at("PYTORCH_ROCM_ARCH"), "gfx90a;gfx1100");
  EXPECT_EQ(variables.at("HCC_AMDGPU_TARGET"), "gfx90a,gfx1100");
}

TEST(GpuTargets, NoneLeavesTheChoiceToTheProject) {
  EXPECT_TRUE(cuda_target_variables({}).empty());
  EXPECT_TRUE(rocm_target_variables({}).empty());
}

TEST(HipccFlags, HardeningIsForTheHostAlone) {
  EXPECT_EQ(hipcc_flags({"-mavx2", "-fstack-protector-strong", cache_map_flag()}),
            (Strings{"-mavx2", "-Xarch_host", "-fstack-protector-strong"}));
}

}  // namespace

}  // namespace felloe::toolchain
