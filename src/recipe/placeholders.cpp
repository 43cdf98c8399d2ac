#include "recipe/placeholders.hpp"

#include "base/os.hpp"
#include "recipe/choose.hpp"

namespace felloe::recipe {
namespace {

constexpr std::string_view variable_prefix = "env:";

struct Placeholder {
  std::size_t at = 0;
  std::string name;
  bool escaped = false;  // written as {{name}}
  bool starts_command = false;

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
  return Placeholder{.at = at,
                     .name = std::string(text.substr(start, end - start)),
                     .escaped = escaped,
                     .starts_command = first_word && text.substr(end).starts_with("} ")};
}

std::vector<Placeholder> find_placeholders(std::string_view text) {
  std::vector<Placeholder> found;
  for (std::size_t at = 0; at < text.size();) {
    const auto placeholder = placeholder_at(text, at);
    if (placeholder) found.push_back(*placeholder);
    at += placeholder ? placeholder->length() : 1;
  }
  return found;
}

ShellValue value_at(const Placeholder& placeholder, const std::string& text) {
  return {placeholder.at, placeholder.length(), placeholder.name, {text}};
}

std::string put_in(std::string_view text, const std::vector<ShellValue>& values, Syntax syntax) {
  if (syntax == Syntax::shell) return fill_script(rules_of_this_host().shell, text, values);
  if (syntax == Syntax::posix) return fill_script(ShellDialect::posix, text, values);
  if (syntax == Syntax::cmd) return fill_script(ShellDialect::cmd, text, values);
  std::string filled;
  std::size_t done = 0;
  for (const ShellValue& value : values) {
    filled += text.substr(done, value.at - done);
    filled += value.words.at(0);
    done = value.at + value.length;
  }
  return filled + std::string(text.substr(done));
}

}  // namespace

const Strings& path_placeholders() {
  static const Strings names =
      split_words("project source recipe scratch prefix packages toolkit output wheel extras jobs");
  return names;
}

std::optional<VersionPlaceholder> as_version_placeholder(const std::string& name) {
  const auto parts = split_once(name, ":");
  if (!parts || !has({"version", "series"}, parts->first)) return std::nullopt;
  // {version:10} and {version:s} are formats of Python's, and no distributions.
  if (!glob_match("[A-Za-z]?*", parts->second)) return std::nullopt;
  return VersionPlaceholder{std::string(parts->second), parts->first == "series"};
}

std::string with_sample_versions(const std::string& text) {
  Variables samples;
  for (const std::string& name : placeholders_in(text)) {
    if (as_version_placeholder(name)) samples[name] = "1.0";
  }
  return fill(text, samples, Syntax::plain);
}

Strings placeholders_in(std::string_view text) {
  Strings names;
  for (const Placeholder& placeholder : find_placeholders(text)) {
    if (!placeholder.escaped) names.push_back(placeholder.name);
  }
  return names;
}

std::string fill(std::string_view text, const Variables& values, Syntax syntax) {
  std::vector<ShellValue> found;
  for (const Placeholder& placeholder : find_placeholders(text)) {
    if (placeholder.escaped || !values.contains(placeholder.name)) continue;
    found.push_back(value_at(placeholder, values.at(placeholder.name)));
    // As the first word of a command, {python} can only mean the interpreter, not its version.
    if (placeholder.name == "python" && placeholder.starts_command)
      found.back().as_command = "python";
  }
  return put_in(text, found, syntax);
}

std::string fill_last(std::string_view text, const Variables& values, const Variables& variables,
                      Syntax syntax) {
  std::vector<ShellValue> found;
  for (const Placeholder& placeholder : find_placeholders(text)) {
    if (placeholder.escaped) {
      found.push_back(value_at(placeholder, "{" + placeholder.name + "}"));
      found.back().kind = ShellValue::Kind::shell_text;
    } else if (values.contains(placeholder.name)) {
      found.push_back(value_at(placeholder, values.at(placeholder.name)));
    } else if (placeholder.name.starts_with(variable_prefix)) {
      const std::string name = placeholder.name.substr(variable_prefix.size());
      const auto value = variables.find(variable_name(name));
      found.push_back(value_at(placeholder, value != variables.end() ? value->second : ""));
      // The value may be a secret, so a shell reads the variable itself.
      found.back().name = name;
      found.back().kind = ShellValue::Kind::variable;
    }
  }
  return put_in(text, found, syntax);
}

std::string fill_outside(std::string_view text, const fs::path& recipe_folder, Syntax syntax) {
  return fill_last(text, {{"recipe", recipe_folder}, {"project", recipe_folder}},
                   current_variables(), syntax);
}

fs::path recipe_path(const fs::path& recipe_folder, std::string_view text) {
  return text.empty() ? fs::path() : recipe_folder / fill_outside(text, recipe_folder);
}

}  // namespace felloe::recipe
