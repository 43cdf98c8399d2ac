#include "wrapper/response_files.hpp"

#include "base/error.hpp"

namespace felloe::wrapper {
namespace {

constexpr int deepest_nesting = 64;

void expand(const Strings& words, const ReadFile& read, int depth, Strings& expanded) {
  for (const std::string& word : words) {
    const auto text = word.starts_with('@') ? read(word.substr(1)) : std::nullopt;
    if (!text) {
      expanded.push_back(word);
      continue;
    }
    if (depth == deepest_nesting) fail("the response file {} includes itself", word.substr(1));
    expand(split_response_file(*text), read, depth + 1, expanded);
  }
}

}  // namespace

Strings split_response_file(std::string_view text) {
  constexpr std::string_view white_space = " \t\n\r\f\v";
  Strings words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char character = text[i];
    if (quote == 0 && white_space.find(character) != std::string_view::npos) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (character == '\\') {
      if (++i < text.size()) words.back() += text[i];
    } else if (quote != 0 && character == quote) {
      quote = 0;
    } else if (quote == 0 && (character == '"' || character == '\'')) {
      quote = character;
    } else {
      words.back() += character;
    }
  }
  return words;
}

std::string response_file_text(const Strings& words) {
  std::string text;
  for (const std::string& word : words)
    text += '"' + replace_all(replace_all(word, "\\", "\\\\"), "\"", "\\\"") + "\"\n";
  return text;
}

Strings expand_response_files(const Strings& words, const ReadFile& read) {
  Strings expanded;
  expand(words, read, 0, expanded);
  return expanded;
}

}  // namespace felloe::wrapper
