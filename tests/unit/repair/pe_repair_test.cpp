#include "linkage/format.hpp"
#include "repair/repair_fixture.hpp"

namespace felloe::repair {
namespace {

class PeRepair : public RepairTest {
 protected:
  PeRepair() : RepairTest("cp312-cp312-win_amd64") {
    module({.imports = {"A.dll"}});
    library("a.dll", {});
  }

  void module(const SamplePe& sample) { members_["demo/core.pyd"] = sample.bytes(); }
  void library(const std::string& name, const SamplePe& sample) const {
    write_file(at("lib") / name, sample.bytes());
  }
};

TEST_F(PeRepair, BundlesUnderAHashedNameAndRenamesTheImport) {
  run();
  const auto info =
      linkage::format_for(Os::windows).read_link_info(wheel_->content("demo/core.pyd"));
  EXPECT_EQ("demo.libs/" + info.needed.at(0), members_matching("demo.libs/a-*.dll").at(0));
}

TEST_F(PeRepair, HasThePackageAddTheFolder) {
  run();
  EXPECT_TRUE(contains(text_of("demo/__init__.py"), "\"demo.libs\","));
}

TEST_F(PeRepair, PutsDllsBesideAModuleInNoPackage) {
  members_.erase("demo/__init__.py");
  run();
  EXPECT_EQ(members_matching("demo/a-*.dll").size(), 1U);
}

TEST_F(PeRepair, KeepsTheNameOfAForwardersTarget) {
  module({.forwards_to = "a"});
  run();
  EXPECT_TRUE(wheel_->find("demo.libs/a.dll"));
}

TEST_F(PeRepair, PreloadsADelayImport) {
  module({.delay_imports = {"a.dll"}});
  options_.windows.no_mangle = {"A.*"};
  run();
  EXPECT_TRUE(contains(text_of("demo/__init__.py"), "\"demo.libs/a.dll\","));
}

TEST_F(PeRepair, CanBeImportedWithoutADriverThatItLoadsOnFirstUse) {
  module({.delay_imports = {"nvcuda.dll"}});
  run();
  EXPECT_TRUE(result_.links_gpu);
  EXPECT_FALSE(result_.links_driver);
}

TEST_F(PeRepair, NamesTheChainToAMissingDll) {
  library("a.dll", {.imports = {"b.dll"}});
  EXPECT_TRUE(
      glob_match("*demo/core.pyd → a.dll (*lib) → b.dll is not found*--add-path*", refusal()));
}

TEST_F(PeRepair, IncludesEachNameOfAList) {
  library("b.dll", {});
  library("c.dll", {});
  options_.include = {"B.dll;c.dll"};
  run();
  EXPECT_EQ(members_matching("demo.libs/?.dll"), (Strings{"demo.libs/b.dll", "demo.libs/c.dll"}));
}

TEST_F(PeRepair, BundlesNothingFromOutsideTheOrigins) {
  options_.hermetic = true;
  EXPECT_TRUE(contains(refusal(), "is not part of the build's environment"));
}

TEST_F(PeRepair, CountsTheBuildsFoldersAmongTheOrigins) {
  options_.hermetic = true;
  options_.windows.search_build_folders = true;
  run();
  EXPECT_EQ(result_.binaries, 2U);
}

TEST_F(PeRepair, NeedsARequirementForADistributionThatSuppliesADll) {
  write_file(at("site/other/a.dll"), SamplePe{}.bytes());
  write_file(at("site/other-2.0+cpu.dist-info/RECORD"), "other\\a.dll,,\n");
  options_.from_wheels = {"other"};
  options_.site_packages = {at("site")};
  EXPECT_TRUE(contains(refusal(), "add \"other==2.0.*\" to the project's dependencies"));
}

TEST_F(PeRepair, GivesAWheelForAnyPlatformTheOneThatIsAskedFor) {
  tag_ = "py3-none-any";
  options_.platform = "win_amd64";
  run();
  EXPECT_EQ(result_.platforms, Strings{"win_amd64"});
}

TEST_F(PeRepair, RefusesALinuxTag) {
  options_.platform = "manylinux_2_28_x86_64";
  EXPECT_EQ(refusal(), "it is a Windows wheel, and cannot be manylinux_2_28_x86_64\n");
}

TEST_F(PeRepair, RefusesAMissingGpuTarget) {
  options_.gpu_targets = {"sm_90"};
  EXPECT_TRUE(refusal().starts_with("a GPU target is missing\n  no binary has code for sm_90"));
}

}  // namespace
}  // namespace felloe::repair
