// A felloe.toml or a pyproject.toml, and after each form feed the text of a --set. It is resolved
// to builds, which must be the same after they were stored and read back.
#include "base/file.hpp"
#include "recipe/build_json.hpp"
#include "recipe/first_recipe.hpp"
#include "recipe/languages.hpp"
#include "recipe/placeholders.hpp"
#include "recipe/resolve.hpp"
#include "target.hpp"

namespace felloe::fuzz {

void run(ByteView input) {
  using namespace recipe;
  Strings settings = split(input.text(), "\f");
  if (settings.empty()) return;
  const std::string text = settings.front();
  settings.erase(settings.begin());
  const bool own = !contains(text, "tool.");
  must("build files are read", [&] {
    cmake_languages(text);
    meson_languages(text);
  });
  remove_tree(scratch_folder() / (own ? "pyproject.toml" : "felloe.toml"));
  write_file(scratch_folder() / (own ? "felloe.toml" : "pyproject.toml"), text);
  const Recipe recipe = load_recipe(scratch_folder(), std::nullopt, settings);
  if (recipe.translation) {
    const std::string written = translated_recipe(*recipe.translation);
    if (written.size() < 500'000)
      must("init writes TOML", [&] { return parse_toml(written, "init"); });
  }
  if (!own) accepts([&] { pyproject_without_recipe(text), read_build_system(scratch_folder()); });

  // A large matrix is as slow as so many small ones, and finds no more.
  const ProjectFacts facts{.version = "2.4rc1", .requires_python = ">=3.12", .branch = "main"};
  int questions = 0;
  const auto ask = [&](const Source&) -> const ProjectFacts& {
    if (++questions > 40) fail("that is enough");
    return facts;
  };
  const auto own_python = [](const Build&) { return Interpreter{.version = {3, 12}}; };
  const Build build = resolve(recipe, {}, {ask, own_python}).back();
  must("stored settings are read back", [&] {
    const Json stored = settings_json(build);
    Build read;
    read_settings(stored, read);
    if (settings_json(read) != stored) fail("they have changed");
  });
  for (const std::string& command : build.test.command)
    fill_last(command, {{"project", "a 'b'"}}, {{"HOME", "c"}}, Syntax::shell);
}

}  // namespace felloe::fuzz
