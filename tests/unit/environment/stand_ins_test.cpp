#include "environment/stand_ins.hpp"

#include <gtest/gtest.h>

#include "base/data_file.hpp"
#include "environment/failed_command.hpp"
#include "environment/system_packages.hpp"
#include "error_message.hpp"

namespace felloe::environment {
namespace {

Strings installed_by(std::string_view arguments) {
  return packages_to_install(split_words(arguments));
}

TEST(StandIns, OptionsAreNotTakenForPackages) {
  EXPECT_EQ(installed_by("-y --enablerepo crb install --setopt=a=b one -q two"),
            (Strings{"one", "two"}));
  EXPECT_EQ(installed_by("-o Dpkg::Use-Pty=0 install one"), Strings{"one"});
  EXPECT_EQ(installed_by("group install development"), Strings{"development"});
}

TEST(StandIns, UpkeepDoesNothingAndAQuestionIsRefused) {
  EXPECT_EQ(installed_by("-y update"), Strings{});
  EXPECT_EQ(installed_by("remove swig"), Strings{});
  EXPECT_TRUE(contains(error_message([] { installed_by("search swig"); }), "has no `search`"));
}

TEST(StandIns, NamesAreMapped) {
  EXPECT_EQ(conda_packages_for("zlib1g-dev:amd64", {}), Strings{"zlib"});
  EXPECT_EQ(conda_packages_for("libglib2.0-dev", {}), Strings{"glib"});
  EXPECT_EQ(conda_packages_for("Development Tools", {}), Strings{});
  EXPECT_EQ(conda_packages_for("zlib-devel", {{"zlib-devel", "zlib-ng"}}), Strings{"zlib-ng"});
  EXPECT_EQ(conda_packages_for("ours", {{"ours", ""}}), Strings{});
  EXPECT_TRUE(contains(error_message([] { conda_packages_for("ours", {}); }), "known for ours"));
}

TEST(StandIns, NoNameHasTwoMeanings) {
  const Json data = read_data_file("system_packages.toml");
  for (const auto& [packages, names] : data.at("packages").items()) {
    for (const std::string& name : split_words(names.text()))
      EXPECT_EQ(conda_packages_for(name, {}), split_words(packages)) << name;
  }
  for (const std::string& name : split_words(data.at("provided").at("names").text()))
    EXPECT_EQ(conda_packages_for(replace_all(name, "[0-9]", "9"), {}), Strings{}) << name;
}

TEST(StandIns, PackagesJoinTheRecipesAndCompilersTheToolchain) {
  Settings settings{.environment = {.packages = {"libffi"}}};
  add_system_packages(settings, {"libffi-dev", "gcc-gfortran", "zlib-devel"});
  EXPECT_EQ(settings.environment.packages, (Strings{"libffi", "zlib"}));
  EXPECT_EQ(settings.environment.fortran, true);
}

TEST(StandIns, ClangReplacesGccUnlessTheMatrixNamesThat) {
  Settings settings;
  add_system_packages(settings, {"llvm-toolset"});
  EXPECT_EQ(settings.environment.compiler.value_or(recipe::Compiler{}).family,
            recipe::CompilerFamily::clang);
  Settings named{.axes = {{"compiler", "gcc13"}}};
  EXPECT_TRUE(contains(error_message([&] { add_system_packages(named, {"clang"}); }),
                       "has to keep its compiler"));
}

TEST(StandIns, SudosOwnOptionsAreDropped) {
  EXPECT_EQ(command_of_sudo(split_words("-E -u root A=1 make -j2")), split_words("A=1 make -j2"));
  EXPECT_EQ(command_of_sudo({"-v"}), Strings{});
}

TEST(FailedCommand, EachInterpretersWordsForAMissingScript) {
  for (const char* line :
       {"/bin/bash: line 2: ci/a.sh: No such file or directory",
        "bash: ci/a.sh: No such file or directory", "sh: 0: cannot open ci/a.sh: No such file",
        "ci/b.sh: 3: ./ci/a.sh: not found",
        "python: can't open file 'ci/a.sh': [Errno 2] No such file or directory",
        "chmod: cannot access 'ci/a.sh': No such file or directory"})
    EXPECT_EQ(unopened_script(line), "ci/a.sh") << line;
}

TEST(FailedCommand, OtherMissingThingsAreNoScripts) {
  for (const char* line :
       {"bash: line 1: cd: build: No such file or directory", "sh: 1: swig: not found",
        "cp: cannot stat 'out/a.so': No such file or directory",
        "a.c:1:10: fatal error: b.h: No such file or directory"})
    EXPECT_EQ(unopened_script(line), std::nullopt) << line;
}

}  // namespace
}  // namespace felloe::environment
