// One build of cibuildwheel's, while it is put into the keys of a recipe.
#pragma once

#include "recipe/cibuildwheel/identifiers.hpp"
#include "recipe/cibuildwheel/translate.hpp"

namespace felloe::recipe::cibuildwheel {

struct BuildTranslation {
  const Options& options;
  const Request& request;
  Identifier identifier;
  std::string platform;  // felloe's; the image and the repair command choose it
  bool in_container = false;
  std::vector<Node> keys;  // each with its dotted name
  std::vector<Note> notes;
  Strings ignored_options;  // those that change nothing in felloe

  Setting get(const std::string& name) const {
    return options.get(name, identifier.system().name, identifier.text());
  }
  // `value.key` names the key. Empty values are left out, and lists and tables grow.
  void add(Node value);
  void add_text(const std::string& key, const std::string& text, const std::string& origin);
  void add_list(const std::string& key, const Strings& items, const std::string& origin);
  void note(const Setting& setting, const std::string& message, const std::string& hint,
            bool blocks = false);

  // Text of cibuildwheel's as a recipe has to spell it. `placeholders` are those that it fills.
  std::string recipe_spelling(std::string_view text, const Strings& placeholders = {}) const;
};

// Fills in the keys. With a `platform` given, the settings do not change it.
void translate_build(BuildTranslation& build);

// The parts of that.
void translate_repair(BuildTranslation& build);
void translate_tests(BuildTranslation& build);
// The command of a hook, which is confined. Where it cannot be, and would change the machine, this
// gives empty text and a note.
std::string translate_hook(BuildTranslation& build, const Setting& hook,
                           const Strings& placeholders = {"project", "package"});
// "manylinux_2_28" or another policy that the text names; empty where there is none.
std::string policy_in(std::string_view text);

}  // namespace felloe::recipe::cibuildwheel
