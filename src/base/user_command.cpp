#include "base/user_command.hpp"

#include "base/error.hpp"

namespace felloe {

std::string fill_words(ShellDialect dialect, std::string_view line,
                       const std::map<std::string, Strings>& words) {
  std::vector<ShellValue> values;
  for (std::size_t at = line.find('{'); at != line.npos; at = line.find('{', at + 1)) {
    if (line.substr(0, at).ends_with('$')) continue;
    for (const auto& [name, value] : words) {
      if (line.substr(at).starts_with("{" + name + "}"))
        values.push_back({at, name.size() + 2, name, value});
    }
  }
  return fill_script(dialect, line, values);
}

Command with_posix_script(Command shell, const std::string& script) {
  shell.variables.value()["FELLOE_SCRIPT"] = script;
  extend(shell.arguments, {"-c", R"(eval "unset FELLOE_SCRIPT; $FELLOE_SCRIPT")"});
  return shell;
}

void run_user_command(const Command& command, std::string_view what) {
  std::string output;
  const Exit exit = run_process(command, [&](std::string_view part) { output += part; });
  if (exit.ok()) return;
  Strings lines{fmt::format("{} {}", what, exit.describe())};
  extend(lines, split_lines(trim(output)));
  throw Error(join(lines, "\n  "));
}

}  // namespace felloe
