#include "report/progress.hpp"

#include <algorithm>

#include "base/console.hpp"
#include "base/file.hpp"
#include "engine/scheduler.hpp"
#include "report/ci_log.hpp"
#include "report/log_excerpt.hpp"

namespace felloe::report {
namespace {

using engine::State;

constexpr double redraw_seconds = 0.15;
// Some CI services end a job that is silent for long.
constexpr double heartbeat_seconds = 60;
constexpr std::size_t most_live_lines = 12;

// Cuts at a whole character, so that a line never wraps.
std::string fit(std::string line, std::size_t width) {
  if (line.size() <= width) return line;
  while (width > 0 && (static_cast<unsigned char>(line[width]) & 0xc0) == 0x80) --width;
  line.resize(width);
  return line;
}

}  // namespace

Progress::Progress(const std::vector<engine::Job>& jobs,
                   const std::vector<engine::Outcome>& outcomes, Options options)
    : jobs_(jobs),
      outcomes_(outcomes),
      options_(std::move(options)),
      last_shown_(engine::seconds_now()) {}

Progress::~Progress() {
  clear();
}

std::string Progress::describe(std::size_t index) const {
  const engine::Outcome& outcome = outcomes_[index];
  const std::string& name = jobs_[index].name;
  const std::string why =
      options_.explain || outcome.attempts > 1 ? ": " + join(outcome.reasons, "; ") : "";
  switch (outcome.state) {
    case State::running:
      if (outcome.attempts > 1) return fmt::format("retry   {}{}\n", name, why);
      return options_.explain || terminal_width() == 0 ? fmt::format("start   {}{}\n", name, why)
                                                       : "";
    case State::done:
      return fmt::format("done    {} ({})\n", name, format_duration(outcome.seconds()));
    case State::cached:
      return options_.explain ? fmt::format("cached  {}{}\n", name, why) : "";
    case State::failed:
      return fmt::format("FAILED  {} ({})\n", name, format_duration(outcome.seconds()));
    default:
      return outcome.attempts > 0 ? fmt::format("stopped {}\n", name) : "";
  }
}

void Progress::changed(std::size_t index) {
  const std::string text = describe(index);
  const fs::path log = engine::log_of(options_.run_folder, jobs_[index]);
  const bool shows_log = (options_.logs || in_ci_service()) && outcomes_[index].over() &&
                         fs::exists(log) && fs::file_size(log) > 0;
  if (text.empty() && !shows_log) return;
  clear();
  say(text);
  if (shows_log) {
    if (in_ci_service()) say(fold_start(jobs_[index].name));
    write_indented(log, say);
    if (in_ci_service()) say(fold_end());
  }
  last_shown_ = terminal_width() == 0 ? engine::seconds_now() : 0;
}

void Progress::remark(const std::string& text) {
  clear();
  say(fmt::format("        {}\n", text));
}

std::string Progress::activity(std::size_t index) const {
  return fmt::format("{} ({}) {}", jobs_[index].name,
                     format_duration(engine::seconds_now() - outcomes_[index].started),
                     last_line(engine::log_of(options_.run_folder, jobs_[index])));
}

void Progress::tick() {
  const unsigned width = terminal_width();
  if (engine::seconds_now() < last_shown_ + (width == 0 ? heartbeat_seconds : redraw_seconds))
    return;
  last_shown_ = engine::seconds_now();
  Strings lines;
  for (std::size_t i = 0; i < jobs_.size() && lines.size() < most_live_lines; ++i) {
    if (outcomes_[i].state == State::running) lines.push_back("running " + activity(i));
  }
  lines.push_back(fmt::format("{} of {} are over",
                              std::ranges::count_if(outcomes_, &engine::Outcome::over),
                              count_of(jobs_.size(), "job")));
  std::string text = drawn_lines_ == 0 ? "" : fmt::format("\x1b[{}F\x1b[J", drawn_lines_);
  for (const std::string& line : lines)
    text += fit(defused(line), width == 0 ? 200 : width - 1) + "\n";
  say(text);
  if (width != 0) drawn_lines_ = lines.size();
}

void Progress::clear() {
  if (drawn_lines_ != 0) say(fmt::format("\x1b[{}F\x1b[J", drawn_lines_));
  drawn_lines_ = 0;
}

}  // namespace felloe::report
