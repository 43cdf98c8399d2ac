#include "toolchain/stack.hpp"

#include <gtest/gtest.h>

#include "base/file.hpp"
#include "sample_settings.hpp"
#include "toolchain/build_systems.hpp"
#include "toolchain/conda_gcc.hpp"
#include "toolchain/conda_packages.hpp"
#include "toolchain/cuda.hpp"
#include "toolchain/host_compilers.hpp"
#include "toolchain/mingw.hpp"
#include "toolchain/msvc.hpp"
#include "toolchain/rocm.hpp"
#include "toolchain/windows_python.hpp"

namespace felloe::toolchain {
namespace {

using recipe::EnvironmentKind;

template <typename Kind>
bool has_layer(const Settings& settings, std::size_t index) {
  return dynamic_cast<const Kind*>(choose_toolchains(settings).layers().at(index).get()) != nullptr;
}

Settings with_accelerator(Settings settings, std::string_view name) {
  settings.accelerator = Accelerator::from_name(name).value();
  return settings;
}

TEST(ChooseToolchains, CondaHasGccForLinuxAndMingwForWindows) {
  EXPECT_TRUE(has_layer<CondaGcc>(sample_settings(), 0));
  EXPECT_TRUE(has_layer<Mingw>(sample_settings("win_amd64"), 0));
}

TEST(ChooseToolchains, OtherKindsUseTheCompilersThatAreThere) {
  for (const auto kind :
       {EnvironmentKind::host, EnvironmentKind::modules, EnvironmentKind::container})
    EXPECT_TRUE(has_layer<HostCompilers>(sample_settings("linux_x86_64", kind), 0));
  EXPECT_TRUE(has_layer<Msvc>(sample_settings("win_amd64", EnvironmentKind::host), 0));
}

TEST(ChooseToolchains, AGpuToolkitGoesOnTopOfTheCompilers) {
  EXPECT_EQ(choose_toolchains(sample_settings()).layers().size(), 1U);
  EXPECT_TRUE(has_layer<Cuda>(with_accelerator(sample_settings(), "cuda12.9"), 1));
  EXPECT_TRUE(has_layer<Rocm>(with_accelerator(sample_settings(), "rocm6.4"), 1));
}

// Lock files hold these texts, so a change here breaks every user's lock file.
std::string text_without_subdir(tools::CondaRequest request) {
  request.subdir = "HOST";
  return tools::request_text(request);
}

TEST(CondaRequests, GccComesWithTheSysrootOfTheTarget) {
  EXPECT_EQ(text_without_subdir(choose_gcc(sample_settings("manylinux2014_aarch64"), {}).request),
            "conda HOST glibc 2.17: gxx_impl_linux-aarch64=14, sysroot_linux-aarch64=2.17");
}

TEST(CondaRequests, ATargetWithNoPromiseGetsGlibc228) {
  EXPECT_EQ(conda_glibc(sample_settings("linux_x86_64").target).text(), "2.28");
  EXPECT_EQ(conda_glibc(sample_settings("musllinux_1_2_x86_64").target).text(), "2.28");
}

TEST(CondaRequests, PythonNamesItsKindFrom313On) {
  EXPECT_EQ(python_specification(*Interpreter::from_name("3.9")), "python=3.9.*=*_cpython");
  EXPECT_EQ(python_specification(*Interpreter::from_name("3.13")), "python=3.13.*=*_cp313");
  EXPECT_EQ(python_specification(*Interpreter::from_name("3.14t")), "python=3.14.*=*_cp314t");
}

TEST(CondaRequests, WindowsPython) {
  EXPECT_EQ(tools::request_text(windows_python_request(*Interpreter::from_name("3.12"))),
            "conda win-64 glibc 2.17: python=3.12.*=*_cpython");
}

TEST(CondaRequests, CudaFollowsTheRecipesPackagesAndNeedsANewerGlibc) {
  Settings settings = with_accelerator(sample_settings("manylinux2014_x86_64"), "cuda12.9.1");
  settings.environment.packages = {"zlib"};
  settings.environment.cudnn = "9";
  EXPECT_EQ(tools::request_text(linux_packages_request(settings)),
            "conda linux-64 glibc 2.28: zlib, cuda-nvcc-impl, cuda-nvcc-tools, cuda-cudart-dev, "
            "cuda-cudart-static, cuda-driver-dev, cudnn=9, cuda-version=12.9");
}

TEST(CondaRequests, ANamedToolkitNeedsNoPackages) {
  Settings settings = with_accelerator(sample_settings(), "cuda12.9");
  settings.environment.toolkit = "/opt/cuda";
  EXPECT_TRUE(linux_packages_request(settings).specs.empty());
}

TEST(CondaRequests, ClangForWindowsStandsOnGcc) {
  Settings settings = sample_settings("win_amd64");
  settings.environment.compiler = recipe::Compiler{recipe::CompilerFamily::clang, 20};
  EXPECT_EQ(Mingw().conda_specifications(settings),
            (Strings{"gxx_impl_win-64=14", "clang=20", "lld=20"}));
}

class FortranChoice : public testing::Test {
 protected:
  static std::string request_for(bool fortran) {
    Settings wanted = sample_settings();
    wanted.environment.fortran = fortran;
    return tools::request_text(choose_gcc(wanted, {}).request);
  }

  Settings settings = sample_settings();
};

TEST_F(FortranChoice, GfortranIsTheLastPackage) {
  EXPECT_EQ(request_for(true), request_for(false) + ", gfortran_impl_linux-64=14");
}

TEST_F(FortranChoice, ALockFileThatHasOnlyGfortranIsFollowed) {
  const GccChoice choice = choose_gcc(settings, {{request_for(true), {}}});
  EXPECT_EQ(tools::request_text(choice.request), request_for(true));
  EXPECT_TRUE(choice.offers_fortran);
}

TEST_F(FortranChoice, ALockFileThatHasBothGivesThePlainCompiler) {
  const GccChoice choice =
      choose_gcc(settings, {{request_for(true), {}}, {request_for(false), {}}});
  EXPECT_EQ(tools::request_text(choice.request), request_for(false));
}

TEST_F(FortranChoice, ARecipeThatSaysNoGetsNoFortranFromALockFile) {
  settings.environment.fortran = false;
  const GccChoice choice = choose_gcc(settings, {{request_for(true), {}}});
  EXPECT_EQ(tools::request_text(choice.request), request_for(true));
  EXPECT_FALSE(choice.offers_fortran);
}

class BuildSystems : public testing::Test {
 protected:
  TempDir project;
  tools::Provisioner provisioner{{}};
  Request request{.settings = sample_settings(),
                  .provisioner = provisioner,
                  .project = project.path(),
                  .cores = 4,
                  .compiles = 4};
  Variables variables;
};

TEST_F(BuildSystems, DependenciesArePositionIndependentAndKeepTheUsersFlagsLast) {
  variables["CFLAGS"] = "-O3";
  add_make_variables(request, variables);
  EXPECT_EQ(variables.at("CFLAGS"), "-O2 -DNDEBUG -fPIC -O3");
}

TEST_F(BuildSystems, SetuptoolsGetsTheFlagsOfTheBuildType) {
  request.builds_wheel = true;
  request.settings.code.type = recipe::BuildType::debug;
  add_make_variables(request, variables);
  EXPECT_EQ(variables.at("CXXFLAGS"), "-O0 -g -fno-strict-overflow");
}

TEST_F(BuildSystems, MesonChoosesItsOwnFlags) {
  write_file(project.path() / "pyproject.toml", "[build-system]\nbuild-backend = 'mesonpy'\n");
  request.builds_wheel = true;
  add_make_variables(request, variables);
  EXPECT_EQ(variables, (Variables{{"MAKEFLAGS", "-j4"}}));
}

TEST_F(BuildSystems, MesonGetsAKeptFolderForEachPython) {
  EXPECT_EQ(backend_settings(request, "mesonpy", {"/build", true}).at("build-dir"),
            Strings{"/build/3.12"});
  EXPECT_EQ(backend_settings(request, "mesonpy", {"/build", false}).at("build-dir"),
            Strings{"/build"});
}

TEST_F(BuildSystems, ScikitBuildKeepsItsOwnTypeUnlessTheRecipeNamesOne) {
  add_code_variables({}, variables);
  EXPECT_FALSE(variables.contains("SKBUILD_CMAKE_BUILD_TYPE"));
  add_code_variables({.type = recipe::BuildType::minsizerel}, variables);
  EXPECT_EQ(variables.at("SKBUILD_CMAKE_BUILD_TYPE"), "MinSizeRel");
}

}  // namespace

}  // namespace felloe::toolchain
