#include "missing/remedy.hpp"

#include "recipe/recipe_text.hpp"

namespace felloe::missing {
namespace {

void add_new(Strings& list, const Strings& more) {
  for (const std::string& item : more) {
    if (!has(list, item)) list.push_back(item);
  }
}

std::string toml_text(const std::string& text) {
  return recipe::value_text({.kind = recipe::Node::Kind::text, .text = text});
}

std::string toml_list(const Strings& texts) {
  Strings items;
  for (const std::string& text : texts) items.push_back(toml_text(text));
  return "[" + join(items, ", ") + "]";
}

}  // namespace

void Remedy::add(const Remedy& more) {
  add_new(packages, more.packages);
  add_new(header_folders, more.header_folders);
  fortran = fortran || more.fortran;
  if (accelerator.empty()) accelerator = more.accelerator;
}

std::vector<RecipeLine> recipe_lines(const Remedy& remedy, const std::string& step) {
  std::vector<RecipeLine> lines;
  if (!remedy.accelerator.empty())
    lines.push_back({"matrix", "accelerator", toml_list({remedy.accelerator})});
  if (!remedy.packages.empty())
    lines.push_back({"environment", "packages", toml_list(remedy.packages)});
  if (remedy.fortran) lines.push_back({"environment", "fortran", "true"});
  if (!remedy.header_folders.empty())
    lines.push_back({step, "env.CPATH", toml_text(join(remedy.header_folders, ":"))});
  return lines;
}

}  // namespace felloe::missing
