#include "repair/python_files.hpp"

#include "base/embedded.hpp"

namespace felloe::repair {
namespace {

constexpr std::string_view begin_mark = "# felloe: begin preloading";
constexpr std::string_view end_mark = "# felloe: end preloading\n";
constexpr std::string_view list_start = "    libraries = [\n", list_end = "    ]\n";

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

std::string launcher_script(const std::string& program) {
  return replace_all(embedded_file("repair/launcher.txt"), "@PROGRAM@", python_string(program));
}

bool add_preloading(wheel::Wheel& wheel, const std::string& member, const Strings& libraries) {
  std::string init;
  for (std::size_t slash = member.find('/'); !wheel.find(init);
       slash = member.find('/', slash + 1)) {
    if (slash == std::string::npos) return false;
    init = member.substr(0, slash) + "/__init__.py";
  }
  std::string code(wheel.content(init).text());
  if (!contains(code, begin_mark) || !contains(code, end_mark)) {
    const std::size_t at = insertion_point(code);
    const bool open_line = at > 3 && code[at - 1] != '\n';
    code.insert(at, (open_line ? "\n" : "") + std::string(embedded_file("repair/preload.txt")));
  }
  for (const std::string& library : libraries) {
    const std::string line = "        " + python_string(library) + ",\n";
    const std::size_t end = code.find(list_end, code.find(list_start, code.find(begin_mark)));
    if (end != std::string::npos && !contains(code, line)) code.insert(end, line);
  }
  wheel.replace(init, ByteView(code));
  return true;
}

}  // namespace felloe::repair
