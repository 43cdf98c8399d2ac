#include <gtest/gtest.h>

#include "fake_project.hpp"

namespace felloe::recipe {
namespace {

class Resolving : public testing::Test, protected FakeProject {
 protected:
  void expect_refusal(std::string_view text, std::string_view part) const {
    const std::string message = error(text);
    EXPECT_TRUE(contains(message, part)) << message;
  }
};

TEST_F(Resolving, TheDefaultPythonsAreThoseThatTheProjectAllows) {
  facts.requires_python = ">=3.14,<3.15";
  EXPECT_EQ(ids(""), (Strings{"cp314-manylinux_2_28_ARCH", "cp314t-manylinux_2_28_ARCH"}));
}

TEST_F(Resolving, ARequiredPatchReleaseAllowsItsSeries) {
  facts.requires_python = ">=3.12.4,<3.13";
  EXPECT_EQ(ids(""), Strings{"cp312-manylinux_2_28_ARCH"});
}

TEST_F(Resolving, TheHostEnvironmentBuildsForItsOwnPython) {
  facts.requires_python = "";
  own_python = {.version = {3, 11}};
  EXPECT_EQ(ids("environment.kind = 'host'"), Strings{"cp311-manylinux_2_28_ARCH"});
}

TEST_F(Resolving, ModulesBuildForPlainLinuxByDefault) {
  EXPECT_EQ(ids("environment.kind = 'modules'"), Strings{"cp312-linux_ARCH"});
}

TEST_F(Resolving, WindowsBuildsWithItsOwnToolsByDefault) {
  host = Os::windows;
  const Build only = build("");
  EXPECT_EQ(only.id.text(), "cp312-win_amd64");
  EXPECT_EQ(only.environment.kind, EnvironmentKind::host);
}

TEST_F(Resolving, ThePythonsOfAVariantAreNeighbours) {
  facts.requires_python = "";
  EXPECT_EQ(ids("matrix = { blas = ['a', 'b'], python = [3.10, 'cp311'], platform = 'linux' }"),
            (Strings{"cp310-linux_ARCH-a", "cp311-linux_ARCH-a", "cp310-linux_ARCH-b",
                     "cp311-linux_ARCH-b"}));
}

TEST_F(Resolving, AnAliasNamesTheBuildButNotItsTarget) {
  const Build only = build("matrix.platform = 'manylinux2014_x86_64'");
  EXPECT_EQ(only.id.text(), "cp312-manylinux2014_x86_64");
  EXPECT_EQ(only.id.axes().at("platform"), "manylinux_2_17_x86_64");
}

TEST_F(Resolving, AnAxisSetsItsKeyAndKeepsItsDashes) {
  const Build only = build("matrix = { platform = 'linux_x86_64', cpu-level = 'x86-64-v3' }");
  EXPECT_EQ(only.code.cpu_level, CpuLevel::v3);
  EXPECT_EQ(only.id.variant.labels, Strings{"x86-64-v3"});
}

TEST_F(Resolving, ExcludeDropsCells) {
  EXPECT_EQ(ids("matrix = { blas = ['a', 'b'], exclude = [{ blas = 'a' }] }"),
            Strings{"cp312-manylinux_2_28_ARCH-b"});
}

TEST_F(Resolving, WhenAppliesOnlyToTheBuildsThatMatch) {
  facts.requires_python = "";
  const auto all = builds(R"(matrix.python = ['3.11', '3.12']
    when = [{ match = { python = '>=3.12' }, build.hardening = true }])");
  EXPECT_FALSE(all.at(0).code.hardening);
  EXPECT_TRUE(all.at(1).code.hardening);
}

TEST_F(Resolving, WhenMatchesAnotherSpellingOfAPlatform) {
  EXPECT_TRUE(build(R"(matrix.platform = 'manylinux_2_17'
    when = [{ match = { platform = 'manylinux2014' }, build.hardening = true }])")
                  .code.hardening);
}

TEST_F(Resolving, WhenCanNegateABranch) {
  const char* text = "when = [{ match = { branch = '!main' }, wheel.local-version = 'dev' }]";
  EXPECT_EQ(build(text).wheel.local_version, "");
  facts.branch = "topic";
  EXPECT_EQ(build(text).wheel.local_version, "dev");
}

TEST_F(Resolving, TheAnswersAboutTheVersionAreKept) {
  facts.version = "2.4rc1";
  EXPECT_EQ(build("when = [{ match = { version = ['<2.4', '2.*'] } }]").version_matches,
            (std::map<std::string, bool>{{"<2.4", false}, {"2.*", true}}));
}

TEST_F(Resolving, AVersionFromTheCommandLineDecidesAWhen) {
  overrides = {"source.version = '1.0'"};
  EXPECT_TRUE(
      build("when = [{ match = { version = '<2' }, build.hardening = true }]").code.hardening);
}

TEST_F(Resolving, AnOverrideComesAfterEveryWhen) {
  overrides = {"build.type = 'release'"};
  EXPECT_EQ(build("when = [{ match = {}, build.type = 'debug' }]").code.type, BuildType::release);
}

TEST_F(Resolving, ThreeDotsStandForTheEarlierList) {
  overrides = {"repair.exclude = ['b', '...']"};
  EXPECT_EQ(build("repair.exclude = 'a'").repair.exclude, (Strings{"b", "a"}));
}

TEST_F(Resolving, TablesMerge) {
  overrides = {"build.env.B = '3'"};
  EXPECT_EQ(build("build.env = { A = '1', B = '2' }").compile.env,
            (Variables{{"A", "1"}, {"B", "3"}}));
}

TEST_F(Resolving, EmptyTextUnsetsAChoice) {
  overrides = {"build.type = ''", "symbols.level = ''"};
  const Build only = build("build.type = 'debug'\nsymbols.level = 'none'");
  EXPECT_FALSE(only.code.type);
  EXPECT_EQ(only.code.debug_info, DebugInfo::lines);
}

TEST_F(Resolving, AxesAreFilledInAndPathsAreLeftForTheJob) {
  EXPECT_EQ(build("build.env.A = '{python} {accelerator} {project}'").compile.env.at("A"),
            "3.12 cpu {project}");
}

TEST_F(Resolving, TheDefaultGccIsOneThatTheCudaVersionTakes) {
  EXPECT_EQ(build("").environment.compiler->name(), "gcc14");
  EXPECT_EQ(build("matrix = { platform = 'linux_x86_64', accelerator = 'cuda12.4' }\n"
                  "environment.toolkit = '/cuda'")
                .environment.compiler->name(),
            "gcc13");
}

TEST_F(Resolving, TheOldestRuntimeIsTheDefaultOnlyForManylinuxInConda) {
  EXPECT_EQ(build("").test.runtime, TestRuntime::oldest);
  for (const char* text : {"environment.kind = 'host'", "matrix.platform = 'win_amd64'"})
    EXPECT_EQ(build(text).test.runtime, TestRuntime::native) << text;
}

TEST_F(Resolving, SharedGpuTargetsSkipTheBuildWithoutAGpu) {
  const auto all = builds("matrix.accelerator = ['cpu', 'cuda12.9']\nbuild.gpu-targets = 'sm_90'");
  EXPECT_EQ(all.at(0).code.gpu_targets, Strings{});
  EXPECT_EQ(all.at(1).code.gpu_targets, Strings{"sm_90"});
}

TEST_F(Resolving, VariantsWithTheSameFileNameGetFolders) {
  EXPECT_EQ(build("matrix = { blas = ['open-blas', 'mkl'], mpi = 'no' }").folder, "open-blas-no");
}

TEST_F(Resolving, VariantsWithTheirOwnVersionsNeedNoFolder) {
  EXPECT_EQ(build("matrix.blas = ['a', 'b']\nwheel.local-version = '{blas}'").folder, "");
}

TEST_F(Resolving, AFolderDoesNotDependOnTheSelection) {
  selection.only = {"*-b"};
  EXPECT_EQ(build("matrix.blas = ['a', 'b']").folder, "b");
}

TEST_F(Resolving, SkipOutranksOnly) {
  selection = {.only = {"*-a,*-b"}, .skip = {"*-a"}};
  EXPECT_EQ(ids("matrix.blas = ['a', 'b', 'c']"), Strings{"cp312-manylinux_2_28_ARCH-b"});
}

TEST_F(Resolving, AVariantIsSelectedByItsWholeName) {
  selection.variant = "win_amd64-a";
  EXPECT_EQ(ids("matrix = { platform = 'win_amd64', blas = ['a', 'a-b', 'win_amd64-a'] }"),
            Strings{"cp312-win_amd64-a"});
}

TEST_F(Resolving, TheCommandLineReplacesAnAxis) {
  selection.platforms = {"linux,win_amd64"};
  EXPECT_EQ(ids("matrix.platform = 'manylinux2014'"),
            (Strings{"cp312-linux_ARCH", "cp312-win_amd64"}));
}

TEST_F(Resolving, ABuildThatIsNotSelectedNeedNotBePossible) {
  selection.skip = {"*musl*"};
  EXPECT_EQ(ids("matrix.platform = ['musllinux_1_2', 'linux']"), Strings{"cp312-linux_ARCH"});
}

TEST_F(Resolving, FortranIsAddedWhereTheProjectEnablesIt) {
  facts.enables_fortran = true;
  EXPECT_EQ(build("").environment.fortran, true);
}

TEST_F(Resolving, AnExplicitFalseOutranksTheProjectsFortran) {
  facts.enables_fortran = true;
  EXPECT_FALSE(build("environment.fortran = false").environment.fortran.value_or(false));
}

TEST_F(Resolving, TheProjectsFortranDoesNotBlockAWindowsBuild) {
  facts.enables_fortran = true;
  EXPECT_FALSE(build("matrix.platform = 'win_amd64'").environment.fortran);
}

TEST_F(Resolving, FortranThatTheRecipeAsksForIsRefusedForWindows) {
  expect_refusal("matrix.platform = 'win_amd64'\nenvironment.fortran = true", "only C and C++");
}

TEST_F(Resolving, AnUnknownKeyIsRefusedWithItsLineAndASuggestion) {
  EXPECT_EQ(error("[test]\ncomand = 'x'"),
            "error: felloe.toml:2: unknown key \"test.comand\"\nhint: did you mean command?\n");
}

TEST_F(Resolving, AWrongChoiceIsRefused) {
  expect_refusal("build.type = 'fast'", "build.type: \"fast\" is not one of its choices");
}

TEST_F(Resolving, TheKindAndTheTimeoutsCannotBeEmpty) {
  expect_refusal("environment.kind = ''", "is not one of its choices");
  expect_refusal("test.timeout = ''", "is not a length of time");
}

TEST_F(Resolving, AMistakeInAWhenThatMatchesNothingIsRefused) {
  expect_refusal("when = [{ match = { python = '3.9' }, build.typo = 1 }]", "unknown key");
}

TEST_F(Resolving, AMisspelledPlaceholderIsRefused) {
  expect_refusal("test.command = 'ls {projcet}'", "did you mean {project}?");
}

TEST_F(Resolving, ATableNeedsItsRequiredFields) {
  expect_refusal("scan.exclude = [{ rule = 'x' }]", "each of scan.exclude needs \"reason\"");
}

TEST_F(Resolving, AKeyOfAnotherKindIsRefused) {
  expect_refusal("environment.image = 'x'", "hint: set environment.kind = \"container\"");
}

TEST_F(Resolving, APythonThatTheProjectExcludesIsRefused) {
  expect_refusal("matrix.python = '3.9'", "requires Python ==3.12.*, which 3.9 is not");
}

TEST_F(Resolving, APlatformWithNoPolicyIsRefused) {
  expect_refusal("matrix.platform = 'manylinux_9_9'", "is not a platform that felloe builds for");
}

TEST_F(Resolving, CondaHasNoToolchainForAnOldMusl) {
  expect_refusal("matrix.platform = 'musllinux_1_1'", "has no toolchain for musllinux_1_1");
}

TEST_F(Resolving, AGccThatIsTooNewForCudaIsRefused) {
  expect_refusal("matrix.accelerator = 'cuda12.4'\nenvironment.compiler = 'gcc14'",
                 "GCC 14 is too new for CUDA 12.4");
}

TEST_F(Resolving, AGpuTargetThatTheCudaVersionLacksIsRefused) {
  expect_refusal("matrix.accelerator = 'cuda13.0'\nbuild.gpu-targets = 'sm_70'",
                 "CUDA 13.0 cannot compile for sm_70");
}

TEST_F(Resolving, ACudaVersionThatCondaLacksIsRefusedButANewerOneIsTried) {
  expect_refusal("matrix.accelerator = 'cuda12.3'", "conda-forge has no compiler for cuda12.3");
  EXPECT_EQ(error("matrix.accelerator = 'cuda99.0'"), "no error");
}

TEST_F(Resolving, OnlyCondaBuildsForWindowsOnLinux) {
  expect_refusal("matrix.platform = 'win_amd64'\nenvironment.kind = 'container'",
                 "does not build for Windows from here");
}

TEST_F(Resolving, WindowsDoesNotBuildForLinux) {
  host = Os::windows;
  expect_refusal("matrix.platform = 'linux'", "on Windows, felloe does not build for linux_");
}

TEST_F(Resolving, TwoValuesWithOneLabelAreRefused) {
  expect_refusal("matrix.blas = ['a b', 'a_b']", "two builds have the id");
}

TEST_F(Resolving, ASelectionOfNothingIsRefused) {
  selection.only = {"nothing"};
  expect_refusal("", "--only and --skip leave no build");
}

}  // namespace
}  // namespace felloe::recipe
