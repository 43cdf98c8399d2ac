// The syntax is that of the manual page cmake-language(7). Text that is not valid CMake gives
// whatever can be made out, since CMake itself will report it.
#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "recipe/languages.hpp"

namespace felloe::recipe {
namespace {

struct Invocation {
  std::string name;  // in lower case, since CMake ignores its case
  Strings arguments;
};

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  std::optional<Invocation> next() {
    while (skip_space_and_comments()) {
      const std::string_view name = take_name();
      if (name.empty()) {
        take(1);
        continue;
      }
      take(rest_.find_first_not_of(" \t"));
      if (rest_.starts_with('(')) return Invocation{to_lower(name), take_arguments()};
    }
    return std::nullopt;
  }

 private:
  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view take_name() {
    const auto is_part = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    return take(static_cast<std::size_t>(std::ranges::find_if_not(rest_, is_part) - rest_.begin()));
  }

  // Returns false at the end of the text.
  bool skip_space_and_comments() {
    take(rest_.find_first_not_of(" \t\r\n"));
    while (rest_.starts_with('#')) {
      take(1);
      if (!take_bracketed()) take(rest_.find('\n'));
      take(rest_.find_first_not_of(" \t\r\n"));
    }
    return !rest_.empty();
  }

  // The text inside [[...]] or [=[...]=], with any number of equals signs, if one starts here.
  std::optional<std::string> take_bracketed() {
    if (!rest_.starts_with('[')) return std::nullopt;
    const std::size_t second = rest_.find_first_not_of('=', 1);
    if (second == std::string_view::npos || rest_[second] != '[') return std::nullopt;
    const std::string closing = "]" + std::string(second - 1, '=') + "]";
    take(second + 1);
    std::string content(take(rest_.find(closing)));
    take(closing.size());
    return content;
  }

  // Up to the first of `stops` that has no backslash in front of it.
  std::string take_until(std::string_view stops) {
    std::string text;
    while (!rest_.empty() && !contains(stops, rest_.substr(0, 1))) {
      if (rest_.starts_with('\\')) take(1);
      text += take(1);
    }
    return text;
  }

  std::string take_argument() {
    if (auto bracketed = take_bracketed()) return *bracketed;
    if (!rest_.starts_with('"')) return take_until(" \t\r\n()#\"");
    take(1);
    std::string quoted = take_until("\"");
    take(1);
    return quoted;
  }

  Strings take_arguments() {
    Strings arguments;
    std::size_t depth = 0;
    while (skip_space_and_comments()) {
      if (rest_.starts_with('(')) {
        take(1);
        ++depth;
      } else if (rest_.starts_with(')')) {
        take(1);
        if (--depth == 0) break;
      } else {
        arguments.push_back(take_argument());
      }
    }
    return arguments;
  }

  std::string_view rest_;
};

// project(NAME [KEYWORD VALUE]... [LANGUAGES] LANGUAGE...), where the keywords may also come last.
Strings languages_of_project(const Strings& arguments) {
  const Strings keywords{"VERSION", "COMPAT_VERSION", "SPDX_LICENSE", "DESCRIPTION",
                         "HOMEPAGE_URL"};
  Strings languages;
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    if (has(keywords, arguments[i])) {
      ++i;
    } else if (arguments[i] != "LANGUAGES" && arguments[i] != "NONE") {
      languages.push_back(arguments[i]);
    }
  }
  return languages;
}

// Projects often collect their languages with set() and list(APPEND), and then pass ${NAME}.
class Lists {
 public:
  void note(const Invocation& call) {
    const Strings& words = call.arguments;
    const bool appends = call.name == "list" && !words.empty() && words[0] == "APPEND";
    if (call.name != "set" && !appends) return;
    const std::size_t name = appends ? 1 : 0;
    for (std::size_t i = name + 1; i < words.size() && words[i] != "CACHE"; ++i) {
      for (const std::string& item : split(words[i], ";"))
        items_["${" + words[name] + "}"].insert(item);
    }
  }

  // Adds the items that `arguments` stand for. Each list is used up, as its items count only once.
  void expand_into(Strings& items, const Strings& arguments) {
    for (const std::string& argument : split_lists(arguments, ";")) {
      if (const auto list = items_.extract(argument)) {
        items.insert(items.end(), list.mapped().begin(), list.mapped().end());
      } else if (!argument.starts_with("${")) {
        items.push_back(argument);
      }
    }
  }

 private:
  std::map<std::string, std::set<std::string>> items_;  // by the reference, "${NAME}"
};

}  // namespace

Strings cmake_languages(std::string_view cmake_lists) {
  Parser parser(cmake_lists);
  Lists lists;
  Strings languages;
  while (const auto call = parser.next()) {
    lists.note(*call);
    if (call->name == "project")
      lists.expand_into(languages, languages_of_project(call->arguments));
    if (call->name == "enable_language") lists.expand_into(languages, call->arguments);
  }
  std::erase(languages, "OPTIONAL");
  return languages;
}

}  // namespace felloe::recipe
