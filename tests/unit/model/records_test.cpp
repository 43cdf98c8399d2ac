#include "model/records.hpp"

#include <gtest/gtest.h>

#include "base/file.hpp"
#include "error_message.hpp"

namespace felloe {
namespace {

// As release 0.1.0 wrote them.
Json first_build_record() {
  return parse_json(R"({
    "format": 1, "build": "cp312-manylinux_2_28_x86_64-cuda12.9-x86-64-v3", "run": "r",
    "felloe": "0.1.0", "wheel": {"name": "demo.whl", "sha256": "ab", "size": 3},
    "source": {"commit": "c", "branch": "main", "url": "", "dirty": false, "digest": "d"},
    "recipe": {"matrix": {"accelerator": "cuda12.9", "python": "3.12"}, "test.needs": "gpu"},
    "toolchain": [{"name": "gcc", "version": "14", "build": "h1", "sha256": "ef"}],
    "requirements": [{"name": "setuptools", "version": "84"}],
    "bundled": [{"name": "liba.so", "member": "demo.libs/liba-1.so", "size": 9}],
    "gpu_targets": ["sm_90"], "symbols": ["buildid/01"], "scanned": true,
    "findings": [{"rule": "FE3002"}],
    "tests": [{"build": "b", "result": "pending", "runner": "host", "runtime": null}],
    "warnings": ["w"], "image": "sha256:1"})",
                    "the test");
}

Json first_run_record() {
  return parse_json(R"({
    "format": 1, "run": "r", "felloe": "0.1.0", "project": "p", "recipe_folder": "/p",
    "started": "2026-01-01T00:00:00Z", "seconds": 2.5,
    "builds": [
      {"id": "a", "python": "3.12", "variant": "v", "result": "pending", "seconds": 1.5,
       "runtime": {"python": "3.12.1", "machine": "x86_64", "glibc": "2.28", "glibcxx": ""},
       "warnings": [], "wheel": "pending/a.whl", "sha256": "ab", "size": 3, "tag": "t",
       "record": "records/pending/a.whl.json", "reason": "its test needs a GPU"},
      {"id": "b", "python": "3.13t", "variant": "v", "result": "failed", "seconds": 0.5,
       "runtime": null, "warnings": [], "error": "no", "findings": []}],
    "jobs": [
      {"name": "j", "step": "compile", "result": "ran", "reasons": [], "start": 0.5, "seconds": 1.5,
       "cores": 2, "log": "/l", "ccache": {"hits": 1, "misses": 2}},
      {"name": "k", "step": "test", "result": "skipped", "reasons": [], "start": 0.5,
       "seconds": 0.5, "cores": 0}]})",
                    "the test");
}

std::string error_of_build_record(const std::string& text) {
  const TempDir folder;
  write_file(folder.path() / "a.json", text);
  return error_message([&] { read_build_record(folder.path() / "a.json"); });
}

TEST(BuildRecord, OneOfTheFirstReleaseGetsItsVariantAndChannel) {
  const auto record = first_build_record().get<BuildRecord>();
  EXPECT_EQ(record.variant, "manylinux_2_28_x86_64-cuda12.9-x86-64-v3");
  EXPECT_EQ(record.channel, "cu129-x86-64-v3");
}

TEST(BuildRecord, ARecordedVariantAndChannelAreTakenAsTheyAre) {
  Json json = first_build_record();
  json.update({{"variant", "own"}, {"channel", "nightly"}});
  const auto record = json.get<BuildRecord>();
  EXPECT_EQ(record.variant, "own");
  EXPECT_EQ(record.channel, "nightly");
}

TEST(BuildRecord, IsWrittenWithTheFirstReleasesFieldsAndTheNewOnes) {
  Json written = first_build_record().get<BuildRecord>();
  written.erase("variant");
  written.erase("channel");
  written.erase("own_tests");
  Json expected = first_build_record();
  expected["source"]["tags"] = Strings{};
  expected["tests"] = parse_json(R"([{"build": "b", "result": "pending", "runner": "host",
                                     "runtime": null, "stage": "", "gpu": false}])",
                                 "the test");
  EXPECT_EQ(pretty_json(written), pretty_json(expected));
}

TEST(BuildRecord, KeepsTheAxesApartFromTheSettings) {
  const auto record = first_build_record().get<BuildRecord>();
  EXPECT_EQ(record.axes.at("python"), "3.12");
  EXPECT_EQ(compact_json(record.settings), R"({"test.needs":"gpu"})");
}

TEST(BuildRecord, HasNoImageFieldWithoutAContainer) {
  EXPECT_FALSE(Json(BuildRecord{}).contains("image"));
}

TEST(BuildRecord, AFieldOfALaterReleaseIsPassedOver) {
  Json json = first_build_record();
  json["novelty"] = 1;
  EXPECT_EQ(error_of_build_record(pretty_json(json)), "no error");
}

TEST(BuildRecord, AnotherFormatIsRefused) {
  for (const char* text : {R"({"format": 2})", "[]", "{}"})
    EXPECT_TRUE(contains(error_of_build_record(text), "a.json is not a build record of format 1"));
}

TEST(BuildRecord, AMissingFieldIsNamedWithTheFile) {
  Json json = first_build_record();
  json.erase("tests");
  EXPECT_TRUE(contains(error_of_build_record(pretty_json(json)),
                       "a.json is malformed: the field \"tests\" is missing"));
}

TEST(BuildRecord, AFieldOfTheWrongTypeIsNamed) {
  Json json = first_build_record();
  json["scanned"] = "yes";
  EXPECT_TRUE(contains(error_of_build_record(pretty_json(json)), "malformed: scanned: "));
}

TEST(BuildRecord, AnIdWithNoVariantIsRefused) {
  Json json = first_build_record();
  json["build"] = "cp312";
  EXPECT_TRUE(contains(error_of_build_record(pretty_json(json)), "is not the id of a build"));
}

TEST(RunRecord, IsWrittenAsTheFirstReleaseWroteIt) {
  EXPECT_EQ(pretty_json(first_run_record().get<RunRecord>()), pretty_json(first_run_record()));
}

TEST(RunRecord, TheErrorOfAFailedBuildIsItsReason) {
  const BuildEntry failed = first_run_record().get<RunRecord>().builds.at(1);
  EXPECT_EQ(failed.result, Verdict::failed);
  EXPECT_EQ(failed.reason, "no");
  EXPECT_FALSE(failed.wheel);
}

TEST(RunRecord, AnUnknownResultIsRefused) {
  Json json = first_run_record();
  json["builds"].elements()[0]["result"] = "fine";
  EXPECT_TRUE(contains(error_message([&] { json.get<RunRecord>(); }), "\"fine\" is not one of"));
}

}  // namespace
}  // namespace felloe
