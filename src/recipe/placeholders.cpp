#include "recipe/placeholders.hpp"

#include <functional>

#include "base/os.hpp"
#include "recipe/choose.hpp"

namespace felloe::recipe {
namespace {

constexpr std::string_view variable_prefix = "env:";

struct Placeholder {
  std::string name;
  bool escaped = false;  // written as {{name}}
  bool starts_command = false;
  bool before_quote = false;

  std::size_t length() const { return name.size() + (escaped ? 4 : 2); }
};

std::optional<Placeholder> placeholder_at(std::string_view text, std::size_t at) {
  if (text[at] != '{' || (at > 0 && text[at - 1] == '$')) return std::nullopt;
  const bool escaped = text.substr(at).starts_with("{{");
  const std::size_t start = at + (escaped ? 2 : 1);
  const std::size_t end = text.find_first_not_of(
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-:", start);
  if (end == start || end == std::string_view::npos ||
      !text.substr(end).starts_with(escaped ? "}}" : "}"))
    return std::nullopt;
  const std::size_t last = at == 0 ? std::string_view::npos : text.find_last_not_of(" \t", at - 1);
  const bool first_word =
      last == std::string_view::npos || contains("\n;&|(", text.substr(last, 1));
  return Placeholder{.name = std::string(text.substr(start, end - start)),
                     .escaped = escaped,
                     .starts_command = first_word && text.substr(end).starts_with("} "),
                     .before_quote = text.substr(end).starts_with("}\"")};
}

// Gives the text for a placeholder, or nothing to leave it as it is.
using Replacement =
    std::function<std::optional<std::string>(const Placeholder&, const ShellQuoting&)>;

std::string replace_placeholders(std::string_view text, const Replacement& replacement) {
  const std::unique_ptr<ShellQuoting> quoting = start_quoting(rules_of_this_host().shell);
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    const auto placeholder = placeholder_at(text, at);
    const std::size_t length = placeholder ? placeholder->length() : 1;
    if (const auto value = placeholder ? replacement(*placeholder, *quoting) : std::nullopt) {
      result += *value;
    } else {
      result += text.substr(at, length);
    }
    quoting->advance(text[at]);
    at += length;
  }
  return result;
}

std::optional<std::string> value_of(const Placeholder& placeholder, const Variables& values,
                                    Syntax syntax, const ShellQuoting& quoting) {
  const auto found = values.find(placeholder.name);
  if (found == values.end()) return std::nullopt;
  if (syntax == Syntax::plain) return found->second;
  return quoting.literal(found->second, placeholder.before_quote);
}

}  // namespace

const Strings& path_placeholders() {
  static const Strings names =
      split_words("project source recipe scratch prefix packages toolkit output wheel extras jobs");
  return names;
}

Strings placeholders_in(std::string_view text) {
  Strings names;
  replace_placeholders(text, [&](const Placeholder& placeholder, const ShellQuoting&) {
    if (!placeholder.escaped) names.push_back(placeholder.name);
    return std::nullopt;
  });
  return names;
}

std::string fill(std::string_view text, const Variables& values, Syntax syntax) {
  const auto replacement = [&](const Placeholder& placeholder,
                               const ShellQuoting& quoting) -> std::optional<std::string> {
    if (placeholder.escaped) return std::nullopt;
    // As the first word of a command, {python} can only mean the interpreter, not its version.
    if (syntax == Syntax::shell && placeholder.name == "python" && placeholder.starts_command &&
        !quoting.is_inside_quotes())
      return "python";
    return value_of(placeholder, values, syntax, quoting);
  };
  return replace_placeholders(text, replacement);
}

std::string fill_last(std::string_view text, const Variables& values, const Variables& variables,
                      Syntax syntax) {
  const auto replacement = [&](const Placeholder& placeholder,
                               const ShellQuoting& quoting) -> std::optional<std::string> {
    if (placeholder.escaped) return "{" + placeholder.name + "}";
    if (!placeholder.name.starts_with(variable_prefix))
      return value_of(placeholder, values, syntax, quoting);
    const std::string name = placeholder.name.substr(variable_prefix.size());
    // The value may be a secret, which must not appear in a list of arguments. So the shell reads
    // the variable itself.
    if (syntax == Syntax::shell) return quoting.variable(name);
    const auto found = variables.find(variable_name(name));
    return found != variables.end() ? found->second : "";
  };
  return replace_placeholders(text, replacement);
}

std::string fill_outside(std::string_view text, const fs::path& recipe_folder, Syntax syntax) {
  return fill_last(text, {{"recipe", recipe_folder}, {"project", recipe_folder}},
                   current_variables(), syntax);
}

fs::path recipe_path(const fs::path& recipe_folder, std::string_view text) {
  return text.empty() ? fs::path() : recipe_folder / fill_outside(text, recipe_folder);
}

}  // namespace felloe::recipe
