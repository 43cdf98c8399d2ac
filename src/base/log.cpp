#include "base/log.hpp"

#include <algorithm>

#include "base/console.hpp"
#include "base/error.hpp"

namespace felloe {
namespace {

Strings& secrets() {
  static Strings values;
  return values;
}

std::string mask_addresses(std::string text) {
  for (std::size_t at = text.find("://"); at != std::string::npos; at = text.find("://", at)) {
    at += 3;
    const std::size_t end = text.find_first_of("/ \t\r\n\"'<>", at);
    const std::size_t user_end = std::string_view(text).substr(at, end - at).rfind('@');
    if (user_end != std::string_view::npos) text.replace(at, user_end, "***");
  }
  return text;
}

}  // namespace

void add_secret(std::string_view value) {
  // Output is masked line by line, so each line of a value is a secret of its own.
  for (const std::string& line : split_lines(value)) {
    if (trim(line).size() >= 4) secrets().emplace_back(trim(line));
  }
  std::ranges::sort(secrets(), std::greater{}, &std::string::size);
}

std::string mask_secrets(std::string_view text) {
  std::string masked(text);
  for (const std::string& secret : secrets()) masked = replace_all(masked, secret, "***");
  return mask_addresses(std::move(masked));
}

void log_stage(std::string_view stage) {
  log_line(fmt::format("{}{}", stage_mark, stage));
}

void log_line(std::string_view line) {
  say(mask_secrets(line) + "\n");
}

Exit run_logged(const Command& command, std::string* copy) {
  std::string pending;
  const auto pass_on = [&](std::size_t count) {
    const std::string text = mask_secrets(std::string_view(pending).substr(0, count));
    pending.erase(0, count);
    if (copy != nullptr) *copy += text;
    say(text);
  };
  const Exit exit = run_process(command, [&](std::string_view text) {
    pending += text;
    const std::size_t end = text.find_last_of("\r\n");
    if (end != std::string_view::npos) pass_on(pending.size() - text.size() + end + 1);
  });
  if (!pending.empty()) pending += '\n';
  pass_on(pending.size());
  return exit;
}

void run_checked(const Command& command, std::string_view what) {
  const Exit exit = run_logged(command);
  if (!exit.ok()) fail("{} {}", what, exit.describe());
}

}  // namespace felloe
