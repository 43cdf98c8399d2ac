#include "recipe/placeholders.hpp"

#include <functional>

#include "base/os.hpp"

namespace felloe::recipe {
namespace {

struct Place {
  std::string name;
  bool escaped = false;
  char quote = 0;  // the shell's quote that is open there
  bool starts_command = false;
  bool before_quote = false;
};

// Follows a shell's quotes, and the command substitutions in which quoting starts anew.
class QuoteTracker {
 public:
  char quote() const { return open_.empty() || open_.back() == '(' ? '\0' : open_.back(); }

  void see(char c) {
    const char top = open_.empty() ? '\0' : open_.back();
    if (on_windows) {  // cmd.exe knows one kind of quote, and no escape inside it
      const bool opens = c == '"' && open_.empty();
      if (c == '"' || c == '\n') open_.clear();
      if (opens) open_ += c;
      return;
    }
    const bool skipped = previous_ == '\\' && top != '\'';
    if (top == '#' || top == '\'') {
      if (c == (top == '#' ? '\n' : '\'')) open_.pop_back();
    } else if (!skipped) {
      const bool starts_comment = c == '#' && contains(" \t\n", {&previous_, 1});
      if ((c == '"' && top == '"') || (c == ')' && top == '(')) {
        open_.pop_back();
      } else if (top == '"' ? c == '(' && previous_ == '$'
                            : contains("\"'(", {&c, 1}) || starts_comment) {
        open_ += c;
      }
    }
    previous_ = skipped ? 'x' : c;
  }

 private:
  std::string open_;
  char previous_ = '\n';
};

std::string quoted_for(std::string value, const Place& place) {
  const char quote = place.quote;
  if (on_windows) return quote == '"' ? cmd_escape(value, place.before_quote) : native_quote(value);
  if (quote == '\'') return replace_all(value, "'", "'\\''");
  if (quote == '#') return replace_all(value, "\n", " ");
  if (quote != '"') return shell_quote(value);
  for (const std::string special : {"\\", "\"", "$", "`"})
    value = replace_all(value, special, "\\" + special);
  return value;
}

std::optional<Place> place_at(std::string_view text, std::size_t at) {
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
  return Place{std::string(text.substr(start, end - start)), escaped, 0,
               first_word && text.substr(end).starts_with("} "),
               text.substr(end).starts_with("}\"")};
}

std::string replace_places(
    std::string_view text, Syntax syntax,
    const std::function<std::optional<std::string>(const Place&)>& value_of) {
  std::string result;
  QuoteTracker quotes;
  for (std::size_t at = 0; at < text.size();) {
    auto place = place_at(text, at);
    const std::size_t length = place ? place->name.size() + (place->escaped ? 4 : 2) : 1;
    if (place) place->quote = quotes.quote();
    if (const auto value = place ? value_of(*place) : std::nullopt) {
      const bool as_it_is =
          syntax == Syntax::plain || place->escaped || place->name.starts_with("env:");
      result += as_it_is ? *value : quoted_for(*value, *place);
    } else {
      result += text.substr(at, length);
    }
    quotes.see(text[at]);
    at += length;
  }
  return result;
}

std::optional<std::string> look_up(const Variables& values, const std::string& name) {
  const auto found = values.find(name);
  return found != values.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace

const Strings& path_placeholders() {
  static const Strings names =
      split_words("project source recipe scratch prefix packages toolkit output wheel extras jobs");
  return names;
}

Strings placeholders_in(std::string_view text) {
  Strings names;
  replace_places(text, Syntax::plain, [&](const Place& place) {
    if (!place.escaped) names.push_back(place.name);
    return std::nullopt;
  });
  return names;
}

std::string fill(std::string_view text, const Variables& values, Syntax syntax) {
  return replace_places(text, syntax, [&](const Place& place) -> std::optional<std::string> {
    if (place.escaped) return std::nullopt;
    // As a command, it can only mean the interpreter.
    if (syntax == Syntax::shell && place.name == "python" && place.starts_command &&
        place.quote == 0)
      return "python";
    return look_up(values, place.name);
  });
}

std::string fill_last(std::string_view text, const Variables& values, const Variables& variables,
                      Syntax syntax) {
  return replace_places(text, syntax, [&](const Place& place) -> std::optional<std::string> {
    if (place.escaped) return "{" + place.name + "}";
    if (place.name.starts_with("env:")) {
      const std::string name = place.name.substr(4);
      if (syntax == Syntax::plain) return look_up(variables, variable_name(name)).value_or("");
      // The shell reads it itself, as it may be a secret, which no argument list may hold.
      if (on_windows) return place.quote == '"' ? "%" + name + "%" : "\"%" + name + "%\"";
      const std::string word = "${" + name + "}";
      return place.quote == '"'    ? word
             : place.quote == '\'' ? "'\"" + word + "\"'"
                                   : '"' + word + '"';
    }
    return look_up(values, place.name);
  });
}

std::string fill_outside(std::string_view text, const fs::path& recipe_folder, Syntax syntax) {
  return fill_last(text, {{"recipe", recipe_folder}, {"project", recipe_folder}},
                   current_variables(), syntax);
}

fs::path recipe_path(const fs::path& recipe_folder, std::string_view text) {
  return text.empty() ? fs::path() : recipe_folder / fill_outside(text, recipe_folder);
}

}  // namespace felloe::recipe
