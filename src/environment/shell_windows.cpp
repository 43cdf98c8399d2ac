// cmd.exe goes on after a failure, and reads all of a command's variables before it runs any of it.
// So each line of a script gets a cmd.exe of its own.
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/os.hpp"
#include "base/process.hpp"
#include "environment/shell.hpp"
#include "environment/variables.hpp"
#include "store/own_program.hpp"

namespace felloe::environment {
namespace {

Variables source_line(std::string_view line, const Variables& variables, const Strings& secrets,
                      const fs::path& folder, std::string_view what) {
  const std::string script = fmt::format("{}&if not errorlevel 1 {} print-variables", line,
                                         native_quote(store::own_program().file.string()));
  auto [exit, output, diagnostics] = run_captured({shell_arguments(script), variables, folder});
  // The list starts with a NUL, and what the script says has none.
  const Strings parts = split(output, {"\0", 1});
  Variables after;
  for (std::size_t i = 1; i < parts.size(); ++i) {
    const auto entry = split_once(parts[i], "=");
    if (entry && entry->first != "PROMPT") after.emplace(entry->first, entry->second);
  }
  add_secrets_among(after, secrets);
  diagnostics.insert(0, parts.empty() ? "" : parts[0]);
  if (!trim(diagnostics).empty()) log_line(trim(diagnostics));
  if (!exit.ok()) fail("{} {}", what, exit.describe());
  if (parts.size() < 2) {
    throw Error(
        fmt::format("{} fails, or ends the shell", what),
        "a batch file must end with `exit /b` and not `exit`; `if`, `for` and `rem` belong in one");
  }
  return after;
}

}  // namespace

std::vector<Command> script_commands(const std::string& script, const Variables& variables,
                                     const fs::path& folder) {
  std::vector<Command> commands;
  for (const std::string& line : split_lines(script)) {
    if (!trim(line).empty()) commands.push_back({shell_arguments(line), variables, folder});
  }
  return commands;
}

Command interactive_shell(const std::string& script, const std::string& name, Variables variables,
                          const fs::path& folder) {
  variables["PROMPT"] = fmt::format("[{}] $P$G", name);
  Command command{shell_arguments(script), variables, folder};
  if (script.empty()) command.arguments.resize(2);
  return command;
}

std::string sourcing(const fs::path& file) {
  return "call " + native_quote(file.string());
}

Variables source_script(const std::string& script, const Variables& variables,
                        const Strings& secrets, const fs::path& folder,
                        const fs::path& fallback_folder, std::string_view what) {
  Variables after = variables;
  for (const std::string& line : split_lines(script)) {
    if (!trim(line).empty())
      after = source_line(trim(line), after, secrets, fs::exists(folder) ? folder : fallback_folder,
                          what);
  }
  return after;
}

}  // namespace felloe::environment
