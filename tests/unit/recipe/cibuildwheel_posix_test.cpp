#include <gtest/gtest.h>

#include "error_message.hpp"
#include "recipe/cibuildwheel/translate.hpp"
#include "recipe/recipe_text.hpp"

namespace felloe::recipe::cibuildwheel {
namespace {

Translation translated(std::string_view table, const Variables& variables = {}) {
  return translate({.table = parse_toml(table, "pyproject.toml"),
                    .variables = variables,
                    .requires_python = "==3.12.*"});
}

std::string value_at(const Translation& translation, std::string_view key) {
  const Node* node = translation.recipe.find(key);
  return node != nullptr ? value_text(*node) : "";
}

TEST(Cibuildwheel, MusllinuxIsBuiltByDefault) {
  const Translation translation = translated("archs = 'x86_64'");
  EXPECT_EQ(value_at(translation, "matrix.platform"),
            R"(["manylinux_2_28_x86_64", "musllinux_1_2_x86_64"])");
  EXPECT_TRUE(translation.left_out.empty());
}

TEST(Cibuildwheel, AuditwheelsPlatformOutranksTheImages) {
  const Translation translation = translated(R"(archs = 'x86_64'
    manylinux-x86_64-image = 'manylinux2014'
    environment.AUDITWHEEL_PLAT = 'manylinux_2_34_x86_64')");
  EXPECT_EQ(value_at(translation, "matrix.platform"),
            R"(["manylinux_2_34_x86_64", "musllinux_1_2_x86_64"])");
}

TEST(Cibuildwheel, TheMacosTableNamesItsProcessorsAndItsOldestSystem) {
  const Translation translation = translated(R"([macos]
    archs = ['x86_64', 'arm64']
    environment.MACOSX_DEPLOYMENT_TARGET = '10.15')",
                                             {{"CIBW_PLATFORM", "macos"}});
  EXPECT_EQ(value_at(translation, "matrix.platform"),
            R"(["macosx_10_15_x86_64", "macosx_11_0_arm64"])");
}

TEST(Cibuildwheel, DelvewheelsListsAreSplit) {
  const Translation translation =
      translated(R"(repair-wheel-command = 'delvewheel repair --no-dll "a.dll;b.dll" {wheel}')",
                 {{"CIBW_PLATFORM", "windows"}, {"CIBW_ARCHS", "AMD64"}});
  EXPECT_EQ(value_at(translation, "matrix.platform"), R"(["win_amd64"])");
  EXPECT_EQ(value_at(translation, "repair.exclude"), R"(["a.dll", "b.dll"])");
}

TEST(Cibuildwheel, ARepairCommandWithAProgramOfItsOwnRuns) {
  const Translation translation =
      translated("archs = 'x86_64'\nrepair-wheel-command = './mend {wheel} {dest_dir}'");
  EXPECT_TRUE(contains(value_at(translation, "repair.command"), "./mend {wheel} {output}"));
}

TEST(Cibuildwheel, AnUnknownSystemIsRefused) {
  const auto on_ios = [] { translated("", {{"CIBW_PLATFORM", "ios"}}); };
  EXPECT_TRUE(contains(error_message(on_ios), "felloe does not build for ios"));
}

}  // namespace
}  // namespace felloe::recipe::cibuildwheel
