// Text that is not valid Meson gives whatever can be made out, since Meson itself will report it.
#include <algorithm>
#include <cctype>

#include "recipe/languages.hpp"

namespace felloe::recipe {
namespace {

struct Token {
  enum class Kind { name, string, mark };

  Kind kind;
  std::string_view text;  // of a string, without its quotes

  bool is_mark(std::string_view marks) const { return kind == Kind::mark && contains(marks, text); }
};

bool is_part_of_name(unsigned char c) {
  return std::isalnum(c) != 0 || c == '_';
}

// Where the string whose content starts at `start` ends. Only 'this kind' has escapes.
std::size_t end_of_string(std::string_view text, std::size_t start, std::string_view quote) {
  std::size_t at = start;
  while (at < text.size() && !text.substr(at).starts_with(quote))
    at += quote.size() == 1 && text[at] == '\\' ? 2 : 1;
  return std::min(at, text.size());
}

std::vector<Token> tokens_of(std::string_view text) {
  std::vector<Token> tokens;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t start = at;
    if (text[at] == '#') {
      at = text.find('\n', at);
    } else if (text[at] == '\'') {
      const std::string_view quote = text.substr(at).starts_with("'''") ? "'''" : "'";
      const std::size_t content = at + quote.size();
      const std::size_t end = end_of_string(text, content, quote);
      tokens.push_back({Token::Kind::string, text.substr(content, end - content)});
      at = end + quote.size();
    } else if (is_part_of_name(text[at])) {
      while (at < text.size() && is_part_of_name(text[at])) ++at;
      tokens.push_back({Token::Kind::name, text.substr(start, at - start)});
    } else {
      const std::string_view mark = text.substr(at++, 1);
      if (!trim(mark).empty()) tokens.push_back({Token::Kind::mark, mark});
    }
  }
  return tokens;
}

// Reads the call whose opening bracket is at `at`, and leaves `at` on the last token that it read.
// Returns the strings of the positional arguments from number `first` on, also those in arrays.
Strings positional_strings(const std::vector<Token>& tokens, std::size_t& at, std::size_t first) {
  Strings strings;
  std::string open;  // the brackets that are open inside the call
  std::size_t argument = 0;
  while (++at < tokens.size()) {
    const Token& token = tokens[at];
    // Keyword arguments come last, so the first one ends the search.
    const bool is_keyword = token.kind == Token::Kind::name && at + 1 < tokens.size() &&
                            tokens[at + 1].is_mark(":") && tokens[at - 1].is_mark("(,");
    if (open.empty() && (token.is_mark(")]}") || is_keyword)) break;
    if (token.is_mark("([{")) open += token.text;
    if (token.is_mark(")]}")) open.pop_back();
    if (token.is_mark(",") && open.empty()) ++argument;
    const bool is_value = open.empty() || open == "[";
    if (token.kind == Token::Kind::string && is_value && argument >= first)
      strings.push_back(to_lower(token.text));
  }
  return strings;
}

}  // namespace

Strings meson_languages(std::string_view meson_build) {
  const std::vector<Token> tokens = tokens_of(meson_build);
  Strings languages;
  for (std::size_t at = 1; at < tokens.size(); ++at) {
    const Token& function = tokens[at - 1];
    const bool is_method = at >= 2 && tokens[at - 2].is_mark(".");
    if (!tokens[at].is_mark("(") || function.kind != Token::Kind::name || is_method) continue;
    // The first argument of project() is the project's name.
    if (function.text == "project") extend(languages, positional_strings(tokens, at, 1));
    if (function.text == "add_languages") extend(languages, positional_strings(tokens, at, 0));
  }
  return languages;
}

}  // namespace felloe::recipe
