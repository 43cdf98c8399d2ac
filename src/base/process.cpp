#include "base/process.hpp"

#include "base/error.hpp"
#include "base/os.hpp"
#include "base/process.hpp"

namespace felloe {

std::string Command::display() const {
  Strings words;
  for (const std::string& argument : arguments)
    words.push_back(on_windows ? windows_quote(argument) : shell_quote(argument));
  return join(words, " ");
}

std::string Exit::describe() const {
  if (signal != 0) return fmt::format("was ended by signal {} ({})", signal, signal_name(signal));
  // Windows reports a crash so, and its codes are known in hex.
  if (code < 0) return fmt::format("exited with code 0x{:08X}", static_cast<unsigned>(code));
  return fmt::format("exited with code {}", code);
}

CapturedOutput run_captured(const Command& command) {
  CapturedOutput reply;
  reply.exit = run_process(
      command, [&](std::string_view text) { reply.out += text; },
      [&](std::string_view text) { reply.err += text; });
  return reply;
}

std::string capture(const Command& command) {
  const auto [exit, out, err] = run_captured(command);
  if (exit.ok()) return out;
  std::string message = fmt::format("`{}` {}", command.display(), exit.describe());
  for (const std::string& line : split_lines(trim(err.empty() ? out : err))) {
    message += "\n  " + line;
  }
  throw Error(message);
}

}  // namespace felloe
