#include "publish/release.hpp"

#include <gtest/gtest.h>

#include "base/file.hpp"
#include "base/hash.hpp"
#include "error_message.hpp"
#include "model/records.hpp"
#include "publish/gate.hpp"

namespace felloe::publish {
namespace {

// An output folder with one wheel that was scanned and passed its test. Each test changes it.
class Gate : public testing::Test {
 protected:
  Release read() const {
    write_file(folder.path() / "demo.whl", wheel_bytes);
    write_file(folder.path() / "records/demo.whl.json", pretty_json(record));
    write_file(run_record_path(folder.path()), pretty_json(run));
    return read_release(folder.path(), selection, flags);
  }

  Strings objections() const { return read().objections; }
  recipe::Publish destinations() const { return read().files.at(0).to; }
  bool fails_with(std::string_view part) const {
    return contains(error_message([&] { read(); }), part);
  }

  BuildEntry& build() { return run.builds.at(0); }
  BuildEntry& add_second_python() {
    run.builds.push_back(BuildEntry(build()));
    run.builds.back().id = "cp313-v";
    return run.builds.back();
  }

  TempDir folder;
  std::string wheel_bytes = "a wheel";
  const std::string hash = sha256(wheel_bytes).hex();
  BuildRecord record{.build = "cp312-v",
                     .variant = "v",
                     .channel = "cpu-avx2",
                     .wheel = {"demo-1.0-py3-none-any.whl", hash},
                     .source = {.branch = "main"},
                     .scanned = true,
                     .tests = {{"cp312-v", Verdict::passed}}};
  RunRecord run{.run = "r",
                .recipe_folder = folder.path(),
                .builds = {{.id = "cp312-v",
                            .result = Verdict::passed,
                            .wheel = BuildEntry::Wheel{"demo.whl", hash},
                            .record = "records/demo.whl.json"}}};
  recipe::Selection selection;
  recipe::Publish flags;
};

TEST_F(Gate, AScannedAndTestedWheelPasses) {
  EXPECT_EQ(objections(), Strings{});
}

TEST(Tags, NameTheVersionAtTheirEnd) {
  for (const char* tag : {"v1.2.0", "1.2", "h5py-1.2.0", "python/v1.2.0", "demo@1.2.0"})
    EXPECT_EQ(version_of_tag(tag), wheel::Version::parse("1.2")) << tag;
  EXPECT_EQ(version_of_tag("v1.2.0-rc1"), wheel::Version::parse("1.2rc1"));
  EXPECT_EQ(version_of_tag("nightly"), std::nullopt);
}

TEST_F(Gate, ATagOrABranchLetsABuildThrough) {
  record.settings["publish.tags"] = Strings{"v*"};
  record.settings["publish.branches"] = Strings{"nightly"};
  EXPECT_EQ(objections().size(), 1);
  record.source.tags = {"v1.0"};
  EXPECT_EQ(objections(), Strings{});
  record.source = {.branch = "nightly"};
  EXPECT_EQ(objections(), Strings{});
}

TEST_F(Gate, AStageWithNoResultHoldsTheWheel) {
  record.settings["test.stages"]["gpu"]["command"] = Strings{"true"};
  EXPECT_EQ(objections(), Strings{"cp312-v: these test stages have not passed: gpu"});
  record.tests.push_back({.build = "cp312-v", .result = Verdict::passed, .stage = "gpu"});
  EXPECT_EQ(objections(), Strings{});
}

TEST_F(Gate, AWheelThatWasToBeSignedNeedsItsProvenance) {
  record.must_be_signed = true;
  EXPECT_TRUE(contains(objections().at(0), "there is no provenance"));
}

TEST_F(Gate, AnUnscannedWheelIsHeld) {
  record.scanned = false;
  EXPECT_EQ(objections(), Strings{"cp312-v: it has not been scanned"});
}

TEST_F(Gate, TheRunsVerdictIsNoProofOfATest) {
  record.tests.clear();
  EXPECT_EQ(objections(), Strings{"cp312-v: it has not been tested"});
}

TEST_F(Gate, APendingWheelIsHeldWithItsReason) {
  record.tests[0].result = build().result = Verdict::pending;
  build().reason = "its test needs a GPU";
  EXPECT_EQ(objections(), Strings{"cp312-v: it is pending: its test needs a GPU"});
}

TEST_F(Gate, ALaterPassReleasesAPendingWheel) {
  build().result = Verdict::pending;
  build().reason = "its test needs a GPU";
  EXPECT_EQ(objections(), Strings{});
}

TEST_F(Gate, ALaterFailureHoldsAWheelThatTheRunPassed) {
  record.tests[0].result = Verdict::failed;
  EXPECT_EQ(objections(), Strings{"cp312-v: its test failed"});
}

TEST_F(Gate, AFailureWithAnotherPythonHoldsTheWheel) {
  record.tests.push_back({"cp313-v", Verdict::failed});
  EXPECT_EQ(objections(), Strings{"cp312-v: its wheel failed the test of cp313-v"});
}

TEST_F(Gate, APassWithAnotherPythonDoesNotCount) {
  add_second_python();
  EXPECT_EQ(objections(), Strings{"cp313-v: it has not been tested"});
}

TEST_F(Gate, PythonsThatShareAWheelPublishItOnce) {
  add_second_python();
  const Release release = read();
  ASSERT_EQ(release.files.size(), 1U);
  EXPECT_EQ(release.files[0].builds, (Strings{"cp312-v", "cp313-v"}));
}

TEST_F(Gate, AFailedBuildHoldsTheRunWithTheFirstLineOfItsError) {
  run.builds.push_back({.id = "b", .result = Verdict::failed, .reason = "cc failed\n  more"});
  EXPECT_EQ(objections(), Strings{"b: it failed: cc failed"});
}

TEST_F(Gate, ABuildThatDidNotEndHoldsTheRun) {
  run.builds.push_back({.id = "b", .result = Verdict::running});
  run.builds.push_back({.id = "c", .result = Verdict::cancelled});
  EXPECT_EQ(objections(), (Strings{"b: it is still running", "c: it was cancelled"}));
}

TEST_F(Gate, ASkippedBuildDoesNotHoldTheRun) {
  run.builds.push_back({.id = "b", .result = Verdict::failed});
  selection.skip = {"b"};
  EXPECT_EQ(objections(), Strings{});
}

TEST_F(Gate, ASelectionOfNothingIsRefused) {
  selection.only = {"nothing"};
  EXPECT_TRUE(fails_with("error: --only and --skip leave no build"));
}

TEST_F(Gate, ChangedBytesAreAnErrorAndNotAnObjection) {
  wheel_bytes = "another wheel";
  EXPECT_TRUE(fails_with("its hash has changed"));
  EXPECT_FALSE(fails_with("malformed"));
}

TEST_F(Gate, AWheelOfAnotherRunIsRefusedThoughItsRecordFits) {
  build().wheel->sha256 = sha256("another wheel").hex();
  EXPECT_TRUE(fails_with("its hash has changed"));
}

TEST_F(Gate, AChangeAfterTheCheckIsNoticed) {
  const HashedFile file = read().files.at(0).file;
  write_file(file.path, "another wheel");
  EXPECT_TRUE(contains(error_message([&] { file.check_unchanged(); }), "has changed since"));
}

TEST_F(Gate, AWheelOutsideTheFolderIsRefused) {
  build().wheel->path = "../demo.whl";
  EXPECT_TRUE(fails_with("which is outside"));
}

TEST_F(Gate, AListedBranchPasses) {
  record.settings["publish.branches"] = Strings{"release/*"};
  record.source.branch = "release/1";
  EXPECT_EQ(objections(), Strings{});
}

TEST_F(Gate, AnotherBranchIsHeld) {
  record.settings["publish.branches"] = Strings{"stable"};
  EXPECT_EQ(objections(),
            Strings{"cp312-v: it was built from the branch main, and publish.branches has stable"});
}

TEST_F(Gate, NoBranchIsHeldWhereBranchesAreListed) {
  record.settings["publish.branches"] = Strings{"main"};
  record.source.branch = "";
  EXPECT_TRUE(contains(objections().at(0), "built from no branch"));
}

TEST_F(Gate, TheChannelIsTheRecordsByDefault) {
  EXPECT_EQ(destinations().channel, "cpu-avx2");
}

TEST_F(Gate, TheRecipesChannelOutranksTheDefaultAndAFlagOutranksBoth) {
  record.settings["publish.channel"] = "stable";
  EXPECT_EQ(destinations().channel, "stable");
  flags.channel = "nightly";
  EXPECT_EQ(destinations().channel, "nightly");
}

TEST_F(Gate, AFolderStartsAtTheRecipeAndAUrlStays) {
  record.settings.update({{"publish.index", "index"}, {"publish.symbols", "s3://a/b"}});
  EXPECT_EQ(destinations().index, (folder.path() / "index").lexically_normal().string());
  EXPECT_EQ(destinations().symbols, "s3://a/b");
}

TEST_F(Gate, OnlyFindingsThatAreNotOpenCountAsAccepted) {
  record.findings.push_back({{"state", "open"}, {"fingerprint", "1"}});
  record.findings.push_back({{"state", "excluded"}, {"fingerprint", "2"}});
  EXPECT_EQ(read().files.at(0).accepted, std::set<std::string>{"2"});
}

}  // namespace
}  // namespace felloe::publish
