#include "base/os.hpp"
#include "base/os/api_windows.hpp"
#include "base/user_command.hpp"

namespace felloe {

const bool on_windows = true;
const char* const path_list_separator = ";";
const bool tar_reads_zip = true;

std::string native_spelling(const fs::path& path) {
  return replace_all(path.string(), "/", "\\");
}

void link_or_copy(const fs::path& target, const fs::path& link) {
  fs::copy(target, link, fs::copy_options::recursive);
}

std::string signal_name(int /*signal*/) {
  return "Windows has none";
}

// Each line runs only if the one before it succeeded.
Strings shell_arguments(const std::string& script) {
  Strings lines;
  for (const std::string& line : split_lines(script)) {
    if (!trim(line).empty()) lines.emplace_back(trim(line));
  }
  return {variable("COMSPEC").value_or("cmd.exe"), "/d", "/s", "/c", join(lines, "&&")};
}

// cmd.exe's own commands take a slash for the start of an option.
std::string native_quote(std::string_view word) {
  return cmd_quote(glob_match("[A-Za-z]:/*", word) ? native_spelling(word) : word);
}

// Windows shows a process's arguments only to those who may read its variables too.
Command user_command(const std::string& line, const std::map<std::string, Strings>& words) {
  return {shell_arguments(fill_words(ShellDialect::cmd, line, words))};
}

std::string display_quote(std::string_view word) {
  return windows_quote(word);
}

}  // namespace felloe
