#include "base/error.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "base/user_command.hpp"
#include "environment/shell.hpp"
#include "environment/variables.hpp"
#include "store/own_program.hpp"

namespace felloe::environment {
namespace {

fs::path find_shell(const Variables& variables) {
  const std::string path = variables.contains("PATH") ? variables.at("PATH") : "";
  return find_program("bash", path + ":/bin:/usr/bin").value_or("/bin/sh");
}

}  // namespace

std::vector<Command> script_commands(const std::string& script, const Variables& variables,
                                     const fs::path& folder) {
  return {with_posix_script({{find_shell(variables), "-e"}, variables, folder}, script)};
}

Command interactive_shell(const std::string& script, const std::string& name, Variables variables,
                          const fs::path& folder) {
  variables["PS1"] = fmt::format("[{}] \\W \\$ ", name);
  const fs::path shell = find_shell(variables);
  Command command{{shell}, variables, folder};
  if (shell.filename() == "bash") extend(command.arguments, {"--noprofile", "--norc"});
  return script.empty() ? command : with_posix_script(command, script);
}

std::string sourcing(const fs::path& file) {
  return ". " + shell_quote(file.string());
}

Variables source_script(const std::string& script, const Variables& variables,
                        const Strings& secrets, const fs::path& folder,
                        const fs::path& fallback_folder, std::string_view what) {
  // Without -e: scripts that are written to be sourced do not expect it. Their last status counts.
  // The variables are listed after a failure too, so that its messages can be masked.
  const std::string list = shell_quote(store::own_program().file.string()) + " print-variables >&9";
  const std::string wrapped = fmt::format(
      "exec 9>&1 1>&2\ntrap {} EXIT\n{{\n{}\n}} 9>&-\nfelloe_status=$?\n"
      "[ $felloe_status = 0 ] || exit $felloe_status\nexec {}",
      shell_quote("[ $? = 0 ] || " + list), script, list);
  const auto [exit, listing, diagnostics] = run_captured(with_posix_script(
      {{find_shell(variables)}, variables, fs::exists(folder) ? folder : fallback_folder},
      wrapped));
  Variables after;
  for (const std::string& entry : split(listing, {"\0", 1})) {
    const auto parts = split_once(entry, "=");
    if (parts && !has({"_", "PWD", "OLDPWD", "SHLVL", "felloe_status"}, parts->first) &&
        !parts->first.starts_with(value_variable_prefix))
      after.emplace(parts->first, parts->second);
  }
  add_secrets_among(after, secrets);
  if (!trim(diagnostics).empty()) log_line(trim(diagnostics));
  if (!exit.ok()) fail("{} {}", what, exit.describe());
  if (listing.empty())
    throw Error(fmt::format("{} ends the shell", what),
                "it is sourced, so use `return` and not `exit`");
  return after;
}

}  // namespace felloe::environment
