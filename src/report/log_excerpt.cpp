#include "report/log_excerpt.hpp"

#include <algorithm>
#include <set>

#include "base/file.hpp"
#include "base/file_pieces.hpp"
#include "base/log.hpp"
#include "report/ci_log.hpp"

namespace felloe::report {
namespace {

constexpr std::size_t longest_line = 300;
constexpr std::size_t end_lines = 20;
constexpr std::size_t error_lines = 30;
constexpr std::size_t searched_bytes = 32 << 20;
constexpr std::string_view bar = "  | ";

std::string printable(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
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

std::string_view end_of(const MappedFile& file, std::size_t bytes) {
  const std::string_view text = file.view().text();
  return trim(text.substr(text.size() - std::min(text.size(), bytes)));
}

// A line is known by the offset of its start, since a list of short lines is many times their size.
std::string_view line_at(std::string_view text, std::size_t start) {
  return text.substr(start, text.find('\n', start) - start);
}

std::size_t line_after(std::string_view text, std::size_t start) {
  return start + line_at(text, start).size() + 1;
}

// The first line is taken to come before itself.
std::size_t line_before(std::string_view text, std::size_t start) {
  return start < 2 ? 0 : text.rfind('\n', start - 2) + 1;
}

}  // namespace

Strings log_excerpt(const fs::path& log) {
  if (!fs::exists(log)) return {};
  const MappedFile file(log);
  std::string_view text = end_of(file, searched_bytes);
  text.remove_prefix(text.rfind(fmt::format("\n{}", stage_mark)) + 1);
  if (text.empty()) return {};

  std::set<std::size_t> chosen;
  for (std::size_t at = 0; at < text.size() && chosen.size() < error_lines;
       at = line_after(text, at)) {
    if (!tells_of_error(printable(line_at(text, at)))) continue;
    chosen.insert(line_before(text, at));
    for (std::size_t count = 0, near = at; count < 4 && near < text.size(); ++count) {
      chosen.insert(near);
      near = line_after(text, near);
    }
  }
  const std::size_t from_end = chosen.empty() ? 2 * end_lines : end_lines;
  for (std::size_t count = 0, at = text.size() + 1; count < from_end; ++count) {
    at = line_before(text, at);
    chosen.insert(at);
  }
  Strings excerpt;
  for (const std::size_t at : chosen) {
    if (at > 0 && !chosen.contains(line_before(text, at))) excerpt.emplace_back("...");
    excerpt.push_back(printable(line_at(text, at)));
  }
  return excerpt;
}

std::string last_line(const fs::path& log) {
  if (!fs::exists(log)) return "";
  const MappedFile file(log);
  const std::string_view text = end_of(file, 4096);
  return replace_all(printable(text.substr(text.rfind('\n') + 1)), stage_mark, "");
}

std::string indented(const Strings& lines) {
  std::string text;
  for (const std::string& line : lines) text += fmt::format("{}{}\n", bar, defused(line));
  return text;
}

void write_indented(const fs::path& log, const std::function<void(std::string_view)>& write) {
  // The end of each piece waits for the next, as it may be the start of a command or a line ending.
  constexpr std::size_t held_bytes = 8;
  const bool return_ends_line = in_ci_service();
  const auto pass_on = [&](std::string text) {
    if (return_ends_line) std::ranges::replace(text, '\r', '\n');
    write(replace_all(text, "\n", fmt::format("\n{}", bar)));
  };
  std::string held;
  read_in_pieces(log, [&](std::string_view piece) {
    if (held.empty()) write(bar);
    held = defused(replace_all(held.append(piece), "\r\n", "\n"));
    const std::size_t ready = held.size() - std::min(held.size(), held_bytes);
    pass_on(held.substr(0, ready));
    held.erase(0, ready);
  });
  if (held.empty()) return;
  if (held.ends_with('\n') || held.ends_with('\r')) held.pop_back();
  pass_on(held);
  write("\n");
}

}  // namespace felloe::report
