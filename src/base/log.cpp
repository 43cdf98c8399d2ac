#include "base/log.hpp"

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/failed_output.hpp"

namespace felloe {
namespace {

// No variable is longer than this, so a secret that starts earlier in the text is complete.
constexpr std::size_t longest_secret = 128 << 10;
constexpr std::size_t longest_held_line = 8 * longest_secret;
constexpr std::size_t kept_output_size = 256 << 10;

std::string& kept_output() {
  thread_local std::string text;
  return text;
}

void keep_output(std::string_view text) {
  std::string& kept = kept_output();
  kept += text;
  if (kept.size() > 2 * kept_output_size) kept.erase(0, kept.size() - kept_output_size);
}

// Where a line that is too long to hold can be cut without cutting through a secret.
std::size_t safe_cut(std::string_view line) {
  const std::string whole = mask_secrets(line);
  std::size_t cut = line.size() - longest_secret;
  while (cut > 0 && mask_secrets(line.substr(0, cut)) + mask_secrets(line.substr(cut)) != whole)
    --cut;
  return cut;
}

}  // namespace

void log_stage(std::string_view stage) {
  log_line(fmt::format("{}{}", stage_mark, stage));
}

void log_line(std::string_view line) {
  say(mask_secrets(line) + "\n");
}

Exit run_logged(const Command& command) {
  kept_output().clear();
  std::string pending;
  const auto pass_on = [&](std::size_t count) {
    const std::string text = mask_secrets(std::string_view(pending).substr(0, count));
    pending.erase(0, count);
    keep_output(text);
    say(text);
  };
  const Exit exit = run_process(command, [&](std::string_view text) {
    pending += text;
    const std::size_t end = text.find_last_of("\r\n");
    if (end != std::string_view::npos) pass_on(pending.size() - text.size() + end + 1);
    if (pending.size() > longest_held_line) pass_on(safe_cut(pending));
  });
  if (!pending.empty()) pending += '\n';
  pass_on(pending.size());
  if (exit.ok()) kept_output().clear();
  return exit;
}

const std::string& output_of_failed_command() {
  return kept_output();
}

void run_checked(const Command& command, std::string_view what) {
  const Exit exit = run_logged(command);
  if (!exit.ok()) fail("{} {}", what, exit.describe());
}

}  // namespace felloe
