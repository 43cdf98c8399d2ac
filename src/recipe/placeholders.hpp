// `{name}` in the values of a recipe. Axes are filled in when the matrix is resolved, and paths
// when a job runs. Any other text in braces stays, as does `${name}`.
#pragma once

#include "base/system.hpp"
#include "base/text.hpp"

namespace felloe::recipe {

// In a command, a value stays one word of text wherever it stands; see base/shell_text.hpp.
// `shell` is this machine's, and the last two are for another machine.
enum class Syntax { plain, shell, posix, cmd };

// Those that a job fills in.
const Strings& path_placeholders();

// {version:NAME} or {series:NAME}, which a job fills in once NAME is installed.
struct VersionPlaceholder {
  std::string distribution;
  bool is_series = false;  // only the first two numbers are wanted
};
std::optional<VersionPlaceholder> as_version_placeholder(const std::string& name);
// With some version for each of those, so that the text's form can be checked before any job.
std::string with_sample_versions(const std::string& text);

Strings placeholders_in(std::string_view text);
std::string fill(std::string_view text, const Variables& values, Syntax syntax);

// The last pass: `{env:NAME}` is taken from `variables`, and `{{name}}` becomes `{name}`.
std::string fill_last(std::string_view text, const Variables& values, const Variables& variables,
                      Syntax syntax);

// The same outside a job's environment: with this process's variables, and with the recipe's folder
// as `{recipe}` and `{project}`.
std::string fill_outside(std::string_view text, const fs::path& recipe_folder,
                         Syntax syntax = Syntax::plain);
// That as a path from the recipe's folder. Empty text gives none.
fs::path recipe_path(const fs::path& recipe_folder, std::string_view text);

}  // namespace felloe::recipe
