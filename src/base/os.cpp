#include "base/os.hpp"

#include "base/error.hpp"

namespace felloe {
namespace {

// Backslashes are doubled where a quote follows them.
std::string escaped(std::string_view word, bool for_cmd, bool before_quote = true) {
  std::string text;
  std::size_t backslashes = 0;
  for (const char c : word) {
    if (c == '"') text.append(backslashes, '\\');
    if (c == '"') {
      text += for_cmd ? R"("")" : R"(\")";
    } else if (c == '%' && for_cmd) {
      // Quotes do not stop cmd.exe from expanding a variable. An empty piece of %cd% does.
      text += "%%cd:~,%";
    } else {
      text += c;
    }
    backslashes = c == '\\' ? backslashes + 1 : 0;
  }
  return text.append(before_quote ? backslashes : 0, '\\');
}

}  // namespace

std::string windows_quote(std::string_view word) {
  const bool plain = !word.empty() && word.find_first_of(" \t\n\v\"*?") == word.npos;
  return plain ? std::string(word) : '"' + escaped(word, false) + '"';
}

std::string cmd_quote(std::string_view word) {
  const bool plain = !word.empty() && word.find_first_of(" \t\r\n\"%^&|<>()!,;=*?") == word.npos;
  return plain ? std::string(word) : '"' + cmd_escape(word, true) + '"';
}

std::string cmd_escape(std::string_view text, bool before_quote) {
  if (text.find_first_of("\r\n") != text.npos) fail("cmd.exe cannot be given a line break");
  return escaped(text, true, before_quote);
}

}  // namespace felloe
