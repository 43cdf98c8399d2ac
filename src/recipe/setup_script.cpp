#include "recipe/setup_script.hpp"

#include <algorithm>

#include "recipe/cibuildwheel/words.hpp"
#include "recipe/placeholders.hpp"

namespace felloe::recipe {
namespace {

using cibuildwheel::Word;

// A redirection could read a file.
bool assigns_constant(const Word& word) {
  return word.literal && !cibuildwheel::assigned_name(word).empty() &&
         word.raw.find_first_of("<>") == std::string::npos;
}

bool exports_constants(const cibuildwheel::Words& command) {
  return command[0].raw == "export" &&
         std::all_of(command.begin() + 1, command.end(), assigns_constant);
}

}  // namespace

bool opening_needs_source(const Environment& environment) {
  if (!environment.before_all.empty()) return true;
  const std::string script = replace_all(environment.setup, python_of_build_id, "");
  return !placeholders_in(script).empty() ||
         !std::ranges::all_of(cibuildwheel::simple_commands(script), exports_constants);
}

}  // namespace felloe::recipe
