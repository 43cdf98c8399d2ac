#include "recipe/build_json.hpp"

#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>

#include "fake_project.hpp"
#include "recipe/keys.hpp"

namespace felloe::recipe {
namespace {

// The settings of a build that has no default filled in.
std::string settings_text(std::string_view recipe) {
  Build build;
  Settings(build).apply(parse_toml(recipe, "felloe.toml"), {});
  return compact_json(settings_json(build));
}

// Gives a field a value that is not its default.
struct Change {
  std::string name;

  void operator()(std::string* field) const { *field = name; }
  void operator()(Secret* field) const { *field = Secret(name); }
  void operator()(bool* field) const { *field = !*field; }
  void operator()(std::optional<bool>* field) const { *field = true; }
  void operator()(Strings* field) const { *field = {name}; }
  void operator()(Variables* field) const { (*field)["a"] = name; }
  void operator()(Options* field) const { (*field)["a"] = {name}; }
  void operator()(TestStages* field) const { (*field)["a"].test.command = {name}; }
  void operator()(const TableList& field) const { field.tables->emplace_back()["a"] = {name}; }
  void operator()(const TypedField& field) const {
    // "1" is a compiler, a duration and a boolean.
    if (!field.choices.empty()) {
      field.assign(field.choices.back());
    } else {
      field.assign(name == "build.cpu-level" ? "avx2" : "1");
    }
  }
};

// Added secrets last as long as the process, so each of these tests has a process of its own.
void expect_public_settings(const std::string& secret, const Build& build,
                            const std::string& expected) {
  const auto check = [&] {
    add_secret(Secret(secret));
    const std::string found = compact_json(public_settings(build));
    std::fputs(found.c_str(), stderr);
    std::_Exit(found == expected ? 0 : 1);
  };
  EXPECT_EXIT(check(), testing::ExitedWithCode(0), "");
}

TEST(SettingsJson, DefaultsAreNotListed) {
  EXPECT_EQ(settings_text("build.ccache = true\nenvironment.kind = 'conda'"), "{}");
}

TEST(SettingsJson, FortranIsListedOnlyWhereItIsOn) {
  EXPECT_EQ(settings_text("environment.fortran = false"), "{}");
  EXPECT_EQ(settings_text("environment.fortran = true"), R"({"environment.fortran":true})");
}

TEST(SettingsJson, TheCxx11AbiIsText) {
  EXPECT_EQ(settings_text("build.cxx11-abi = 1"), R"({"build.cxx11-abi":"true"})");
  EXPECT_EQ(settings_text("build.cxx11-abi = false"), R"({"build.cxx11-abi":"false"})");
}

TEST(SettingsJson, TypedValuesHaveTheirNormalSpelling) {
  EXPECT_EQ(
      settings_text("build = { cpu-level = 'AVX2', type = 'Debug' }\nenvironment.compiler = "
                    "'GCC-13'"),
      R"({"environment.compiler":"gcc13","build.type":"debug","build.cpu-level":"x86-64-v3"})");
}

TEST(SettingsJson, ATimeoutKeepsItsSpellingAndGetsItsSecondsBack) {
  Build build;
  read_settings(parse_json(settings_text("test.timeout = '1.5 min'"), "the test"), build);
  EXPECT_EQ(build.timeouts.test.text, "1.5 min");
  EXPECT_EQ(build.timeouts.test.seconds, 90);
}

TEST(SettingsJson, SecretsAreLeftOut) {
  EXPECT_EQ(settings_text("sign.command = 'pin 1'\nsymbols.upload-command = 'token 2'"), "{}");
}

TEST(SettingsJson, EachKeyHasAFieldOfItsOwnAndIsReadBack) {
  Build any;
  for (std::size_t i = 0; i < keys_of(any).size(); ++i) {
    Build build;
    const Key key = keys_of(build)[i];
    std::visit(Change{std::string(key.name)}, key.field);
    const Json settings = settings_json(build);
    EXPECT_EQ(settings.size(), std::holds_alternative<Secret*>(key.field) ? 0U : 1U) << key.name;
    Build read;
    read_settings(settings, read);
    EXPECT_EQ(compact_json(settings_json(read)), compact_json(settings));
  }
}

TEST(ReadSettings, PassesOverAnUnknownKey) {
  Build build;
  read_settings({{"build.novelty", 1}, {"test.needs", "gpu"}}, build);
  EXPECT_TRUE(build.test.needs_gpu());
}

TEST(ReadSettings, TakesTheEmptyChoiceThatTheFirstReleaseCouldWrite) {
  Build build;
  read_settings({{"repair.executable-stack", ""}}, build);
  EXPECT_EQ(build.repair.executable_stack, ExecutableStack::refuse);
}

TEST(ReadSettings, NamesTheKeyOfABadValue) {
  Build build;
  EXPECT_TRUE(contains(error_message([&] {
                         read_settings({{"build.ccache", "x"}}, build);
                       }),
                       "build.ccache: "));
}

TEST(PublicSettings, LeaveOutWhatSigns) {
  Build build;
  build.sign.key = "key.pem";
  build.authenticode.command = "sign --pin 1234";
  EXPECT_EQ(compact_json(public_settings(build)), "{}");
}

TEST(PublicSettings, HideThePasswordOfAUrl) {
  Build build;
  build.source.git = "https://me:word@example.org/a.git";
  EXPECT_EQ(public_settings(build).at("source.git").text(), "https://***@example.org/a.git");
}

TEST(PublicSettingsDeathTest, ASecretThatIsFalseMasksOnlyFreeText) {
  Build build;
  build.code.ccache = false;
  build.code.cxx11_abi = false;
  build.compile.env["DEBUG"] = "false";
  expect_public_settings(
      "false", build,
      R"({"build.env":{"DEBUG":"***"},"build.ccache":false,"build.cxx11-abi":"false"})");
}

TEST(PublicSettingsDeathTest, ASecretWithAQuoteIsMasked) {
  Build build;
  build.test.command = {"login a\"b\\c"};
  expect_public_settings("a\"b\\c", build, R"({"test.command":["login ***"]})");
}

}  // namespace
}  // namespace felloe::recipe
