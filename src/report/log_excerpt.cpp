#include "report/log_excerpt.hpp"

#include <algorithm>
#include <set>

#include "base/file.hpp"
#include "base/log.hpp"
#include "report/ci_log.hpp"

namespace felloe::report {
namespace {

constexpr std::size_t longest_line = 300;
constexpr std::size_t end_lines = 20;
constexpr std::size_t error_lines = 30;

std::string printable(std::string_view line) {
  line = line.substr(line.rfind('\r') + 1);
  std::string text;
  for (std::size_t i = 0; i < line.size() && text.size() < longest_line; ++i) {
    if (line.substr(i).starts_with("\x1b[")) {
      i = std::min(line.find_first_not_of("0123456789;?", i + 2), line.size());
    } else {
      text += static_cast<unsigned char>(line[i]) < ' ' ? ' ' : line[i];
    }
  }
  return text;
}

bool tells_of_error(std::string_view line) {
  static const Strings signs{
      "error:",  "error C", "Error:",           "ERROR:", "CMake Error", "undefined reference",
      "FAILED ", "FAIL:",   "command not found"};
  return line.starts_with("E   ") ||
         std::ranges::any_of(signs, [&](const std::string& sign) { return contains(line, sign); });
}

Strings last_lines(const fs::path& log, std::size_t bytes) {
  if (!fs::exists(log)) return {};
  const MappedFile file(log);
  const std::string_view text = file.view().text();
  return split_lines(trim(text.substr(text.size() - std::min(text.size(), bytes))));
}

}  // namespace

Strings log_excerpt(const fs::path& log) {
  const Strings lines = last_lines(log, 32 << 20);
  std::size_t start = lines.size();
  while (start > 0 && !lines[--start].starts_with(stage_mark)) {
  }
  std::set<std::size_t> chosen;
  for (std::size_t i = start; i < lines.size() && chosen.size() < error_lines; ++i) {
    if (!tells_of_error(printable(lines[i]))) continue;
    for (std::size_t near = std::max(i, start + 1) - 1; near < std::min(i + 4, lines.size());
         ++near)
      chosen.insert(near);
  }
  const std::size_t from_end = chosen.empty() ? 2 * end_lines : end_lines;
  for (std::size_t i = lines.size() - std::min(from_end, lines.size() - start); i < lines.size();
       ++i)
    chosen.insert(i);
  Strings excerpt;
  for (const std::size_t i : chosen) {
    if (i > start && !chosen.contains(i - 1)) excerpt.emplace_back("...");
    excerpt.push_back(printable(lines[i]));
  }
  return excerpt;
}

std::string last_line(const fs::path& log) {
  const Strings lines = last_lines(log, 4096);
  return lines.empty() ? "" : replace_all(printable(lines.back()), stage_mark, "");
}

std::string indented(const Strings& lines) {
  std::string text;
  for (const std::string& line : lines) text += "  | " + defused(line) + "\n";
  return text;
}

}  // namespace felloe::report
