#include <gtest/gtest.h>

#include "jobs/compile_job.hpp"
#include "jobs/freshness.hpp"
#include "jobs/test_folder.hpp"
#include "jobs/used_folder.hpp"
#include "store/tree.hpp"
#include "temporary_cache.hpp"

namespace felloe::jobs {
namespace {

bool suits(const std::string& tags, std::string_view python) {
  return wheel_suits("demo-1-" + tags + "-any.whl", *Interpreter::from_name(python));
}

TEST(WheelSuits, AnOrdinaryWheelOnlyItsOwnPython) {
  EXPECT_TRUE(suits("cp312-cp312", "3.12"));
  EXPECT_FALSE(suits("cp312-cp312", "3.13"));
  EXPECT_FALSE(suits("cp313-cp313", "3.13t"));
}

TEST(WheelSuits, AStableAbiWheelLaterPythonsThatHaveAGil) {
  EXPECT_TRUE(suits("cp39-abi3", "3.13"));
  EXPECT_FALSE(suits("cp311-abi3", "3.9"));
  EXPECT_FALSE(suits("cp39-abi3", "3.13t"));
}

TEST(WheelSuits, APureWheelEveryPythonFromTheOneItNames) {
  EXPECT_TRUE(suits("py2.py3-none", "3.14t"));
  EXPECT_TRUE(suits("py311-none", "3.12"));
  EXPECT_FALSE(suits("py313-none", "3.12"));
  EXPECT_FALSE(suits("py2-none", "3.12"));
}

TEST(TestData, IsNamedAfterItsFolderUnlessTheEntryNamesIt) {
  EXPECT_EQ(DataFolder::parse("../models/", "/src/demo").name, "models");
  EXPECT_EQ(DataFolder::parse("small=sets/a", "/src").path, fs::path("/src/sets/a"));
  EXPECT_EQ(DataFolder::parse("sets/year=2020", "/src").name, "year=2020");
}

TEST(Workspaces, AreRemovedUnlessTheyAreToBeKept) {
  const TemporaryCache cache;
  const fs::path removed = Workspace({}).folder();
  const fs::path kept = Workspace({.keep = true}).folder();
  EXPECT_FALSE(fs::exists(removed));
  EXPECT_TRUE(fs::exists(kept));
}

TEST(Workspaces, ALastingOneKeepsItsFilesUntilARebuild) {
  const TemporaryCache cache;
  write_file(Workspace({.lasting_name = "a"}).folder() / "build/main.o", "");
  const auto has_object = [](bool afresh) {
    const Workspace workspace({.lasting_name = "a", .afresh = afresh});
    return fs::exists(workspace.folder() / "build/main.o");
  };
  EXPECT_TRUE(has_object(false));
  EXPECT_FALSE(has_object(true));
}

TEST(StaleOutputs, BuildLibGoesOnlyWhereSetuptoolsMadeIt) {
  const TemporaryCache cache;
  const Workspace workspace({});
  write_file(workspace.project() / "build/lib/old.so", "");
  remove_stale_outputs(workspace, {.version = {3, 12}});
  EXPECT_TRUE(fs::exists(workspace.project() / "build/lib"));
  fs::create_directories(workspace.project() / "build/bdist.linux");
  remove_stale_outputs(workspace, {.version = {3, 12}});
  EXPECT_FALSE(fs::exists(workspace.project() / "build/lib"));
}

TEST(NewFiles, AHeaderMayHideAnother) {
  EXPECT_EQ(find_new_header({"main.c"}, {"main.c", "inc/config.h"}), "inc/config.h");
  EXPECT_EQ(find_new_header({"main.c"}, {"main.c", "inc/vector"}), "inc/vector");
}

TEST(NewFiles, ASourceFileOnlyWhereAnotherHasItsName) {
  EXPECT_EQ(find_new_header({"a/part.c"}, {"a/part.c", "b/more.c", "new.py"}), std::nullopt);
  EXPECT_EQ(find_new_header({"a/part.c"}, {"a/part.c", "b/part.c"}), "b/part.c");
}

TEST(Reach, AnyUseOfTheRecipePlaceholderCounts) {
  EXPECT_TRUE(reaches_recipe_folder({{"test", {{"command", Json::array({"cd {recipe}; ./go"})}}}}));
  EXPECT_FALSE(reaches_recipe_folder({{"test", {{"command", "echo {{recipe}} ${recipe}"}}}}));
}

TEST(Reach, ACommandThatGoesUpMayLeaveTheFolder) {
  EXPECT_TRUE(may_leave_recipe_folder({{"command", "sh {recipe}/../check.sh"}}));
  EXPECT_TRUE(may_leave_recipe_folder({{"command", "cd {recipe}; cd ..; ./check"}}));
  EXPECT_FALSE(may_leave_recipe_folder({{"command", "sh {recipe}/check.sh {1..3}"}}));
  EXPECT_FALSE(may_leave_recipe_folder({{"build", {{"inputs", "{recipe}/../sdk"}}}}));
}

TEST(Reach, APatchBesideTheRecipeDoesNot) {
  jobs::Setup setup;
  setup.source.changes.patches = {"{recipe}/fix.patch"};
  EXPECT_FALSE(reaches_recipe_folder({{"setup", setup}}));
}

DependenciesJob::Output stored_prefix(const TemporaryCache& cache, std::string_view header) {
  write_file(cache.path("made/part.h"), header);
  store::Tree tree;
  store::add_to_tree(tree, cache.path("made"), "");
  return {"entry", store::save_tree(tree)};
}

TEST(Prefixes, AHarmedOneIsPutBack) {
  const TemporaryCache cache;
  const auto dependencies = stored_prefix(cache, "int part;");
  write_file(PrefixInUse(dependencies).path() / "part.h", "harmed");
  EXPECT_EQ(read_file(PrefixInUse(dependencies).path() / "part.h"), "int part;");
}

TEST(Prefixes, EachRunGetsTheContentThatItBuiltWith) {
  const TemporaryCache cache;
  const auto first = stored_prefix(cache, "first");
  const auto rebuilt = stored_prefix(cache, "rebuilt");
  EXPECT_EQ(read_file(PrefixInUse(rebuilt).path() / "part.h"), "rebuilt");
  EXPECT_EQ(read_file(PrefixInUse(first).path() / "part.h"), "first");
}

}  // namespace
}  // namespace felloe::jobs
