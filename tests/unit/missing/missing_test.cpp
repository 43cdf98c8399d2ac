#include <gtest/gtest.h>

#include "base/file.hpp"
#include "base/system.hpp"
#include "missing/advice.hpp"
#include "missing/blame.hpp"
#include "missing/messages.hpp"
#include "missing/path_trap.hpp"

namespace felloe::missing {
namespace {

const FailedCompile lacks_sql{"a.c:1:10: fatal error: sql.h: No such file or directory"};
const FailedCompile checks_for_jpeg{
    .diagnostics = "conftest.c:9:10: fatal error: jpeglib.h: No such file or directory",
    .is_probe = true};
const std::string compiler_failed = "error: command 'gcc' failed with exit code 1\n";
const Situation conda{.kind = {.installs_tools = true}, .step = "build"};

std::string blamed(const Evidence& evidence, const Strings& installed = {}) {
  return describe(causes_of_failure(evidence, installed));
}

TEST(MissingMessages, EachCompilerAndLinkerIsUnderstood) {
  const auto read = [](std::string_view text) { return describe(needs_in_diagnostics(text)); };
  EXPECT_EQ(read("a.c:1:10: fatal error: 'a/b.h' file not found"), "the header a/b.h");
  EXPECT_EQ(read("a.c:1:10: \x1b[01;31m\x1b[Kfatal error: \x1b[m\x1b[Kb.h: No such file"),
            "the header b.h");
  EXPECT_EQ(read("ld: cannot find -lz: No such file or directory\nld: cannot find -lm"),
            "the library -lz and the library -lm");
  EXPECT_EQ(read("ld.lld: error: unable to find library -lz"), "the library -lz");
  EXPECT_EQ(read("cc1: fatal error: gone.c: No such file or directory"), "");
}

TEST(MissingBlame, TheProjectsOwnCompileIsBlamedAndACheckIsNot) {
  EXPECT_EQ(blamed({.compiles = {checks_for_jpeg, lacks_sql}, .output = compiler_failed}),
            "the header sql.h");
  EXPECT_EQ(blamed({.compiles = {checks_for_jpeg}, .output = compiler_failed}), "");
}

TEST(MissingBlame, AFailureThatTheBuildOutlivedIsNotBlamed) {
  EXPECT_EQ(blamed({.compiles = {lacks_sql, {"b.c:2:1: error: expected ';'"}},
                    .output = compiler_failed}),
            "");
  EXPECT_EQ(blamed({.compiles = {lacks_sql}, .output = "KeyError: 'version'\n"}), "");
}

TEST(MissingBlame, ACompileThatStoppedMakeIsNoCheck) {
  EXPECT_EQ(blamed({.output = lacks_sql.diagnostics +
                              "\ncompilation terminated.\nmake[1]: *** [a.o] Error 1\n"}),
            "the header sql.h");
}

TEST(MissingBlame, ACompilersArgumentsAreNoReason) {
  EXPECT_EQ(blamed({.pkg_config_misses = {{Kind::pkg_config, "zlib"}},
                    .output = "error: Command '['gcc', '-DNO_ZLIB', '-o', 'a.o']' returned 1\n"}),
            "");
}

TEST(MissingBlame, OnlyTheErrorOfConfigureCountsAndNotItsChecks) {
  Evidence evidence{.compiles = {checks_for_jpeg},
                    .output = "checking for jpeglib.h... no\nconfigure: error: no threads\n"};
  EXPECT_EQ(blamed(evidence), "");
  evidence.output = "configure: error: JPEG support is required\n";
  EXPECT_EQ(blamed(evidence), "the header jpeglib.h");
  EXPECT_EQ(blamed(evidence, {"libjpeg-turbo"}), "");
}

TEST(MissingBlame, AShellsComplaintCountsOnlyWithItsExitCode) {
  Evidence evidence{.path_misses = {{Kind::program, "swig"}},
                    .output = "sh: 1: swig: not found\nTraceback:\nOSError: no licence\n"};
  EXPECT_EQ(blamed(evidence), "");
  evidence.output = "sh: 1: swig: not found\nTraceback:\nOSError: exit status 127.\n";
  EXPECT_EQ(blamed(evidence), "the program swig");
}

TEST(MissingBlame, APackageThatAnotherRequires) {
  EXPECT_EQ(blamed({.output = "Package 'zlib', required by 'libpng', not found\nTraceback:\n"
                              "CalledProcessError: 'pkg-config --cflags libpng' failed\n"}),
            "the pkg-config package zlib");
}

TEST(MissingBlame, CMakeMayFoldANameOntoTheNextLine) {
  EXPECT_EQ(blamed({.output = "-- Could NOT find JPEG (missing: JPEG_LIBRARY)\n"
                              "CMake Error at CMakeLists.txt:4 (find_package):\n"
                              "  Could not find a package configuration file provided by\n"
                              "  \"geos\" with any of the following names:\n"
                              "-- Configuring incomplete\n"}),
            "the CMake package geos");
}

TEST(MissingAdvice, WhatIsInstalledIsNotAddedAgain) {
  Situation situation = conda;
  situation.packages = situation.installed = {"zlib"};
  EXPECT_EQ(advise({{Kind::cmake, "PNG"}}, situation).remedy.packages, (Strings{"zlib", "libpng"}));
  const Advice advice = advise({{Kind::cmake, "ZLIB"}}, situation);
  EXPECT_TRUE(advice.remedy.empty());
  EXPECT_PRED2(contains, advice.hint, "is installed");
}

TEST(MissingAdvice, AHeaderFolderJoinsThoseOfTheRecipe) {
  Situation situation = conda;
  situation.step = "dependencies";
  situation.cpath = "{project}/include";
  EXPECT_PRED2(contains, advise({{Kind::header, "ft2build.h"}}, situation).hint,
               "[dependencies] in the recipe, write: env.CPATH = "
               "\"{project}/include:{packages}/include/freetype2\"");
}

TEST(MissingAdvice, ACrossBuildIsNotGivenAProgramThatItCannotRun) {
  Situation situation = conda;
  situation.is_cross = true;
  EXPECT_TRUE(advise({{Kind::program, "swig"}}, situation).remedy.empty());
}

TEST(MissingAdvice, ASiteIsToldOfModules) {
  const Advice advice = advise({{Kind::header, "hdf5.h"}}, {.kind = {.builds_for_site = true}});
  EXPECT_PRED2(contains, advice.hint, "environment.modules");
  EXPECT_FALSE(contains(advice.hint, "conda"));
}

TEST(MissingPathTrap, ALookupFailsAndIsSeen) {
  const TempDir folder;
  make_path_trap(folder.path());
  EXPECT_FALSE(find_program("pg_config", folder.path().string()).has_value());
  EXPECT_PRED2(contains, describe(read_path_trap(folder.path())), "the program pg_config");
}

}  // namespace
}  // namespace felloe::missing
