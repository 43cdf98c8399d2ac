#include "base/process.hpp"

#include "base/error.hpp"
#include "base/os.hpp"

namespace felloe {

std::string Command::display() const {
  Strings words;
  for (const std::string& argument : arguments) words.push_back(display_quote(argument));
  return join(words, " ");
}

std::string Exit::describe() const {
  if (signal != 0) return fmt::format("was ended by signal {} ({})", signal, signal_name(signal));
  // Windows reports a crash as a negative code, which is documented in hex.
  if (code < 0) return fmt::format("exited with code 0x{:08X}", static_cast<unsigned>(code));
  return fmt::format("exited with code {}", code);
}

CapturedOutput run_captured(const Command& command) {
  CapturedOutput output;
  output.exit = run_process(
      command, [&](std::string_view text) { output.out += text; },
      [&](std::string_view text) { output.err += text; });
  return output;
}

std::string capture(const Command& command) {
  const auto [exit, out, err] = run_captured(command);
  if (exit.ok()) return out;
  std::string message = fmt::format("`{}` {}", command.display(), exit.describe());
  const std::string& diagnostics = err.empty() ? out : err;
  for (const std::string& line : split_lines(trim(diagnostics))) {
    message += "\n  " + line;
  }
  throw Error(message);
}

}  // namespace felloe
