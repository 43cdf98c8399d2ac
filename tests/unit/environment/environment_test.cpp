#include "environment/environment.hpp"

#include <gtest/gtest.h>

#include "base/file.hpp"
#include "base/os.hpp"
#include "environment/conda.hpp"
#include "environment/inside_container.hpp"
#include "environment/minimum_versions.hpp"
#include "environment/modules.hpp"
#include "environment/variables.hpp"
#include "environment/windows_host.hpp"
#include "error_message.hpp"
#include "sample_settings.hpp"
#include "temporary_cache.hpp"

namespace felloe::environment {
namespace {

using recipe::EnvironmentKind;

TEST(Describe, CondaListsItsPackagesAndIsPinned) {
  Settings settings = sample_settings();
  settings.environment.packages = {"zlib"};
  EXPECT_EQ(describe(settings).actions,
            Strings{"install from conda-forge: gxx_impl_linux-64=14, sysroot_linux-64=2.28, zlib"});
  EXPECT_TRUE(describe(settings).is_pinned);
}

TEST(Describe, ASetupScriptIsNotPinned) {
  Settings settings = sample_settings();
  settings.environment.setup = "env.sh";
  EXPECT_EQ(describe(settings).actions.back(), "source env.sh");
  EXPECT_FALSE(describe(settings).is_pinned);
}

TEST(Describe, ANamedToolkitIsNotPinned) {
  Settings settings = sample_settings();
  settings.environment.toolkit = "/opt/cuda";
  EXPECT_FALSE(describe(settings).is_pinned);
}

TEST(Describe, AContainerDefaultsToTheImageOfItsPlatform) {
  const Description description =
      describe(sample_settings("manylinux_2_17_x86_64", EnvironmentKind::container));
  EXPECT_EQ(description.actions, Strings{"run in the image pypa/manylinux2014_x86_64"});
  EXPECT_TRUE(description.in_container);
}

TEST(Describe, ModulesAreLoadedInOrder) {
  Settings settings = sample_settings("linux_x86_64", EnvironmentKind::modules);
  settings.environment.modules = {"gcc/13", "cuda"};
  EXPECT_EQ(describe(settings).actions, Strings{"$ module load gcc/13 cuda"});
}

TEST(MinimumVersions, TheVersionIsTheFirstWordWithADot) {
  EXPECT_EQ(version_in("tool 64 (v3.28.1) built 1.2")->text(), "3.28.1");
  EXPECT_FALSE(version_in("tool 7"));
}

class Environments : public testing::Test {
 protected:
  ~Environments() override { set_variable("SAMPLE_TOKEN", ""); }

  Request request(const Settings& settings, Purpose purpose = Purpose::test) {
    Request made{.settings = settings,
                 .provisioner = provisioner,
                 .purpose = purpose,
                 .work = work.path(),
                 .project = work.path(),
                 .cores = 3,
                 .compiles = 3};
    made.settings.code.ccache = false;
    return made;
  }
  std::unique_ptr<Environment> choose(std::string_view platform, EnvironmentKind kind) {
    return choose_environment(request(sample_settings(platform, kind)));
  }
  template <typename Kind>
  bool gives(std::string_view platform, EnvironmentKind kind) {
    return dynamic_cast<Kind*>(choose(platform, kind).get()) != nullptr;
  }

  TemporaryCache cache;
  TempDir work;
  tools::Provisioner provisioner{{}};
  Settings host = sample_settings("linux_x86_64", EnvironmentKind::host);
};

TEST_F(Environments, EachKindHasItsClass) {
  EXPECT_TRUE(gives<CondaEnvironment>("win_amd64", EnvironmentKind::conda));
  EXPECT_TRUE(gives<ModulesEnvironment>("linux_x86_64", EnvironmentKind::modules));
  EXPECT_TRUE(gives<ContainerEnvironment>("linux_x86_64", EnvironmentKind::container));
}

// The host's Python is asked for its version before a platform that it cannot build is refused.
TEST_F(Environments, AHostIsThisMachineWhateverTheTarget) {
  for (const char* platform : {"win_amd64", "linux_x86_64"})
    EXPECT_EQ(gives<WindowsHostEnvironment>(platform, EnvironmentKind::host),
              host_os() == Os::windows);
}

TEST_F(Environments, PinsAreForTheSystemThatTheBackendRunsOn) {
  const std::string start = "cp312 " + host_architecture();
  EXPECT_EQ(choose("win_amd64", EnvironmentKind::conda)->pin_target(), start);
  EXPECT_EQ(WindowsHostEnvironment(request(sample_settings("win_amd64", EnvironmentKind::host)))
                .pin_target(),
            start + " windows");
  EXPECT_EQ(choose("musllinux_1_2_x86_64", EnvironmentKind::container)->pin_target(),
            start + " musl");
}

TEST_F(Environments, OnlyCondaKeepsTheMachinesLibrariesOut) {
  EXPECT_TRUE(choose("linux_x86_64", EnvironmentKind::conda)->library_search().hermetic);
  EXPECT_FALSE(choose("linux_x86_64", EnvironmentKind::host)->library_search().hermetic);
}

TEST_F(Environments, ModulesAreASiteOnlyForAWheelThatIsNotPortable) {
  const std::vector<fs::path> linked{"/apps/hdf5/lib", work.path() / "build"};
  EXPECT_EQ(choose("linux_x86_64", EnvironmentKind::modules)->site_folders(linked),
            (std::vector<fs::path>{"/apps/hdf5/lib", "/nix/store"}));
  EXPECT_TRUE(
      choose("manylinux_2_28_x86_64", EnvironmentKind::modules)->site_folders(linked).empty());
}

TEST_F(Environments, AVariableReachesAJobOnlyIfItIsPassed) {
  set_variable("SAMPLE_TOKEN", "value");
  EXPECT_FALSE(open_environment(request(host))->variables().contains("SAMPLE_TOKEN"));
  host.environment.pass = {"SAMPLE_*"};
  EXPECT_EQ(open_environment(request(host))->variables().at("SAMPLE_TOKEN"), "value");
}

TEST_F(Environments, CommandsAreToldTheirAxes) {
  host.axes = {{"cpu-level", "avx2"}};
  EXPECT_EQ(open_environment(request(host))->variables().at("FELLOE_CPU_LEVEL"), "avx2");
}

TEST_F(Environments, OnlyACompileIsToldItsCores) {
  EXPECT_EQ(open_environment(request(host, Purpose::compile))->variables().at("MAX_JOBS"), "3");
  EXPECT_FALSE(open_environment(request(host))->variables().contains("MAX_JOBS"));
}

TEST_F(Environments, ATestKeepsOnlyTheLibraryFolderOfItsPython) {
  write_file(work.path() / "python/libpython3.12.so.1.0", "");
  write_file(work.path() / "deps/libfoo.so", "");
  const auto environment = choose("linux_x86_64", EnvironmentKind::host);
  for (const char* folder : {"python", "deps"})
    tools::prepend_path(environment->variables(), "LD_LIBRARY_PATH", work.path() / folder);
  environment->hide_build_libraries();
  EXPECT_EQ(folders_in(environment->variables(), "LD_LIBRARY_PATH"),
            std::vector<fs::path>{work.path() / "python"});
}

TEST_F(Environments, APlaceholderWithNoValueIsRefusedBeforeTheCommandRuns) {
  const auto environment = choose("linux_x86_64", EnvironmentKind::host);
  const std::string message =
      error_message([&] { environment->run({"ls {prefix}"}, "build.before", work.path()); });
  EXPECT_TRUE(contains(message, "build.before: {prefix} has no value here")) << message;
}

TEST_F(Environments, DigestsLeaveSecretsOut) {
  host.environment.secrets = {"SAMPLE_*"};
  EXPECT_TRUE(
      variable_digests(request(host), {"SAMPLE_TOKEN"}, {{"SAMPLE_TOKEN", "value"}}).empty());
}

TEST_F(Environments, DigestsDoNotDependOnTheJobsFolder) {
  const auto digests_in = [&](const std::string& folder) {
    Request moved = request(host);
    moved.work = folder;
    return variable_digests(moved, {"OUT"}, {{"OUT", folder + "/out"}});
  };
  EXPECT_EQ(digests_in("/one").at("variable OUT"), digests_in("/two").at("variable OUT"));
}

}  // namespace

}  // namespace felloe::environment
