#include "linkage/python_code.hpp"

#include <utility>

#include "base/text.hpp"

namespace felloe::linkage {
namespace {

// Where the statement that starts at `at` ends, behind its newline.
std::size_t statement_end(std::string_view code, std::size_t at) {
  int depth = 0;
  std::string_view quote;
  for (; at < code.size(); ++at) {
    const char c = code[at];
    if (c == '\\') {
      at += code.substr(at + 1, 2) == "\r\n" ? 2 : 1;
    } else if (!quote.empty()) {
      if (code.substr(at).starts_with(quote)) at += std::exchange(quote, {}).size() - 1;
    } else if (c == '"' || c == '\'') {
      quote = code.substr(at, code.substr(at, 3) == std::string(3, c) ? 3 : 1);
      at += quote.size() - 1;
    } else if (c == '#') {
      at = std::min(code.find('\n', at), code.size()) - 1;
    } else if (c == '(' || c == ')') {
      depth += c == '(' ? 1 : -1;
    } else if (c == '\n' && depth <= 0) {
      return at + 1;
    }
  }
  return code.size();
}

}  // namespace

std::string python_string(std::string_view text) {
  return '"' + replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\"") + '"';
}

std::size_t insertion_point(std::string_view code) {
  std::size_t at = code.starts_with("\xEF\xBB\xBF") ? 3 : 0;
  while (at < code.size()) {
    const std::size_t end = statement_end(code, at);
    const std::string_view statement = trim(code.substr(at, end - at));
    const std::size_t first = statement.find_first_not_of("rRuU( \n");
    const bool text = first != statement.npos && contains("\"'", statement.substr(first, 1));
    if (!statement.empty() && !statement.starts_with('#') && !text &&
        !glob_match("from *__future__ *", statement.substr(0, statement.find('\n')))) {
      break;
    }
    at = end;
  }
  return at;
}

}  // namespace felloe::linkage
