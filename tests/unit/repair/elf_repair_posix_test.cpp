#include "linkage/format.hpp"
#include "repair/repair_fixture.hpp"

namespace felloe::repair {
namespace {

class ElfRepair : public RepairTest {
 protected:
  ElfRepair() : RepairTest("cp312-cp312-linux_x86_64") {
    module({.needed = {"liba.so.1"}});
    library("liba.so.1", {});
  }

  void module(const SampleElf& sample) { members_["demo/core.so"] = sample.bytes(); }
  void library(const std::string& name, const SampleElf& sample) const {
    write_file(at("lib") / name, sample.bytes());
  }

  linkage::LinkInfo repaired_module() const {
    return linkage::format_for(Os::linux).read_link_info(wheel_->content("demo/core.so"));
  }
};

TEST_F(ElfRepair, BundlesUnderAHashedNameAndPointsTheModuleAtIt) {
  run();
  EXPECT_EQ("demo.libs/" + repaired_module().needed.at(0),
            members_matching("demo.libs/liba-????????.so.1").at(0));
  EXPECT_EQ(repaired_module().search_path, Strings{"$ORIGIN/../demo.libs"});
}

TEST_F(ElfRepair, HashesWhatALibraryNeedsIntoItsName) {
  library("liba.so.1", {.needed = {"libb.so"}});
  library("libb.so", {.mark = "one"});
  run();
  const Strings before = members_matching("demo.libs/liba-*");
  library("libb.so", {.mark = "two"});
  run();
  EXPECT_NE(members_matching("demo.libs/liba-*"), before);
}

TEST_F(ElfRepair, DropsAbsoluteSearchPathsAndKeepsOrigin) {
  module({.runpath = "/build/lib:$ORIGIN/plugins"});
  run();
  EXPECT_EQ(repaired_module().search_path, Strings{"$ORIGIN/plugins"});
}

TEST_F(ElfRepair, TagsByTheNewestVersionInABundledLibrary) {
  library("liba.so.1", {.needed = {"libc.so.6"}, .glibc_version = "GLIBC_2.28"});
  run();
  EXPECT_EQ(result_.platforms, Strings{"manylinux_2_28_x86_64"});
}

TEST_F(ElfRepair, RefusesATagThatIsTooOld) {
  module({.needed = {"libc.so.6"}, .glibc_version = "GLIBC_2.34"});
  options_.platform = "manylinux_2_28";
  EXPECT_TRUE(
      refusal().starts_with("it cannot be manylinux_2_28_x86_64\n  demo/core.so needs GLIBC_2.34"));
}

TEST_F(ElfRepair, AddsNoOlderTagWhenAskedForOnlyOne) {
  options_.platform = "manylinux_2_28_x86_64";
  options_.only_platform = true;
  run();
  EXPECT_EQ(result_.platforms, Strings{"manylinux_2_28_x86_64"});
}

TEST_F(ElfRepair, GivesNoPortableTagToAWheelThatDependsOnTheSite) {
  options_.site_folders = {at("lib")};
  run();
  EXPECT_EQ(result_.platforms, Strings{"linux_x86_64"});
  EXPECT_EQ(members_matching("demo.libs/*"), Strings{});
}

TEST_F(ElfRepair, RemovesALinkToLibpython) {
  module({.needed = {"libpython3.12.so.1.0"}});
  run();
  EXPECT_EQ(repaired_module().needed, Strings{});
}

TEST_F(ElfRepair, RefusesAnExecutableStack) {
  module({.executable_stack = true});
  EXPECT_TRUE(contains(refusal(), "asks for an executable stack"));
}

TEST_F(ElfRepair, RefusesToEditWhereEditingIsOff) {
  options_.may_edit = false;
  EXPECT_TRUE(refusal().starts_with("demo/core.so would have to be edited"));
}

TEST_F(ElfRepair, ListsAnExcludedLibraryAndWarnsOfAnUnusedPattern) {
  options_.exclude = {"liba.so*", "libb.so"};
  run();
  EXPECT_EQ(render(result_),
            "excluded liba.so.1\n"
            "warning: --exclude libb.so matches no library that is needed; try libb.so*\n");
}

TEST_F(ElfRepair, IncludesALibraryUnderItsOwnNameAndBundlesWhatItNeeds) {
  library("libplugin.so", {.needed = {"libb.so"}});
  library("libb.so", {});
  options_.include = {"libplugin.so"};
  run();
  EXPECT_TRUE(wheel_->find("demo.libs/libplugin.so"));
  EXPECT_EQ(members_matching("demo.libs/libb-*").size(), 1U);
}

TEST_F(ElfRepair, IncludesAFolderOfData) {
  write_file(at("share/sub/table.dat"), "1");
  options_.include = {at("share").string() + "=demo/data"};
  run();
  EXPECT_EQ(text_of("demo/data/sub/table.dat"), "1");
}

TEST_F(ElfRepair, DoesNotIncludeOverAnotherFile) {
  write_file(at("table.dat"), "new");
  members_["demo/table.dat"] = "old";
  options_.include = {at("table.dat").string() + "=demo/"};
  EXPECT_TRUE(contains(refusal(), "which is another file already"));
}

TEST_F(ElfRepair, DoesNotIncludeADriver) {
  library("libcuda.so.1", {});
  options_.include = {"libcuda.so.1"};
  EXPECT_TRUE(refusal().starts_with("cannot include libcuda.so.1: it belongs to the driver"));
}

TEST_F(ElfRepair, RefusesAWheelWithoutBinaries) {
  members_.erase("demo/core.so");
  EXPECT_TRUE(refusal().starts_with("it has no Linux library or program to repair"));
}

TEST_F(ElfRepair, LeavesTheTagsOfAnAllowedWheelWithoutBinaries) {
  members_.erase("demo/core.so");
  options_.allow_no_binaries = true;
  run();
  EXPECT_EQ(result_.platforms, Strings{"linux_x86_64"});
}

}  // namespace
}  // namespace felloe::repair
