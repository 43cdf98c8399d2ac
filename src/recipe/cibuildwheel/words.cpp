#include "recipe/cibuildwheel/words.hpp"

#include "base/error.hpp"

namespace felloe::recipe::cibuildwheel {
namespace {

// Reads one word from the front of `text`. `open` is left with the quotes that it does not close.
Word take_word(std::string_view& text, std::string_view separators, std::string& open) {
  Word word;
  std::size_t at = 0;
  for (; at < text.size(); ++at) {
    const char c = text[at];
    const char top = open.empty() ? '\0' : open.back();
    const bool substituting = open.find_first_of("(`") != std::string::npos;
    if (top == '\0' && separators.find(c) != std::string_view::npos) break;
    if (c == '\\' && top != '\'' && at + 1 < text.size()) {
      const char next = text[++at];
      if (substituting || (top == '"' && !contains("\"\\$`\n", {&next, 1}))) word.value += c;
      if (next != '\n') word.value += next;
      continue;
    }
    const bool is_quote = c == '"' || c == '\'';
    bool kept = true;
    if (top != '\0' && c == (top == '(' ? ')' : top)) {
      open.pop_back();
      kept = substituting;
    } else if (top != '\'' && (c == '`' || (is_quote && top != '"') ||
                               (c == '(' && (top == '(' || (at > 0 && text[at - 1] == '$'))))) {
      open += c;
      kept = substituting || !is_quote;
    }
    if (top != '\'' && (c == '$' || c == '`')) word.literal = false;
    if (kept) word.value += c;
  }
  word.raw = text.substr(0, at);
  text.remove_prefix(at);
  return word;
}

}  // namespace

std::vector<Words> simple_commands(std::string_view script) {
  constexpr std::string_view separators = " \t\r\n;&|()";
  std::vector<Words> commands(1);
  while (!script.empty()) {
    if (script[0] == '#') {
      script.remove_prefix(std::min(script.find('\n'), script.size()));
    } else if (const std::size_t kind = separators.find(script[0]);
               kind != std::string_view::npos) {
      if (kind > 2 && !commands.back().empty()) commands.emplace_back();
      script.remove_prefix(1);
    } else {
      std::string open;
      Word word = take_word(script, separators, open);
      if (word.raw != "\\\n") commands.back().push_back(std::move(word));
    }
  }
  if (commands.back().empty()) commands.pop_back();
  return commands;
}

Words shell_words(std::string_view text) {
  Words words;
  while (!(text = trim(text)).empty()) {
    std::string open;
    words.push_back(take_word(text, " \t\r\n", open));
    if (!open.empty()) fail("{} is never closed in {}", open[0], words.back().raw);
  }
  return words;
}

std::string assigned_name(const Word& word) {
  const std::size_t end =
      word.raw.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
  const bool assigns = end != std::string::npos && word.raw[end] == '=' &&
                       !parse_number(std::string_view(word.raw).substr(0, 1));
  return assigns ? word.raw.substr(0, end) : "";
}

}  // namespace felloe::recipe::cibuildwheel
