#include <algorithm>

#include "base/os.hpp"
#include "base/os/api_windows.hpp"
#include "base/user_command.hpp"

// The C runtime's own splitting of the command line, which no header declares.
extern "C" int __wgetmainargs(int* count, wchar_t*** words, wchar_t*** variables, int expand,
                              int* new_mode);

namespace felloe {
namespace {

// No Windows shell expands `dist/*.whl`. Other patterns are the values of flags, and stay.
Strings wheels_matching(const std::string& argument) {
  const fs::path pattern(argument);
  const std::string name = to_lower(pattern.filename().string());
  if (argument.starts_with('-') || !name.ends_with(".whl") || name.find_first_of("*?") == name.npos)
    return {argument};
  Strings found;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(fs::path(".") / pattern.parent_path(), absent)) {
    if (glob_match(name, to_lower(entry.path().filename().string())))
      found.push_back(pattern.parent_path() / entry.path().filename());
  }
  std::ranges::sort(found);
  return found.empty() ? Strings{argument} : found;
}

}  // namespace

const bool on_windows = true;
const char* const path_list_separator = ";";

Strings own_arguments(int /*argc*/, char** /*argv*/) {
  int count = 0;
  int new_mode = 0;
  wchar_t** words = nullptr;
  wchar_t** variables = nullptr;
  __wgetmainargs(&count, &words, &variables, 0, &new_mode);
  Strings arguments;
  for (int i = 0; i < count; ++i) extend(arguments, wheels_matching(narrow(words[i])));
  return arguments;
}

std::string variable_name(std::string_view name) {
  return to_upper(name);
}

void set_variable(const std::string& name, const std::string& value) {
  SetEnvironmentVariableW(widen(name).c_str(), value.empty() ? nullptr : widen(value).c_str());
}

std::optional<fs::path> home_folder() {
  return variable("USERPROFILE");
}

std::optional<fs::path> user_cache_folder() {
  const auto local = variable("LOCALAPPDATA");
  return local ? std::optional(fs::weakly_canonical(*local)) : std::nullopt;
}

std::string native_spelling(const fs::path& path) {
  return replace_all(path.string(), "/", "\\");
}

void link_or_copy(const fs::path& target, const fs::path& link) {
  fs::copy(target, link, fs::copy_options::recursive);
}

// The built-in takes only a literal. It also asks whether the system saves the registers.
Strings cpu_features() {
  const std::map<std::string, bool> all{{"cx16", __builtin_cpu_supports("cmpxchg16b")},
                                        {"popcnt", __builtin_cpu_supports("popcnt")},
                                        {"pni", __builtin_cpu_supports("sse3")},
                                        {"ssse3", __builtin_cpu_supports("ssse3")},
                                        {"sse4_1", __builtin_cpu_supports("sse4.1")},
                                        {"sse4_2", __builtin_cpu_supports("sse4.2")},
                                        {"avx", __builtin_cpu_supports("avx")},
                                        {"avx2", __builtin_cpu_supports("avx2")},
                                        {"bmi1", __builtin_cpu_supports("bmi")},
                                        {"bmi2", __builtin_cpu_supports("bmi2")},
                                        {"f16c", __builtin_cpu_supports("f16c")},
                                        {"fma", __builtin_cpu_supports("fma")},
                                        {"movbe", __builtin_cpu_supports("movbe")},
                                        {"avx512f", __builtin_cpu_supports("avx512f")},
                                        {"avx512bw", __builtin_cpu_supports("avx512bw")},
                                        {"avx512cd", __builtin_cpu_supports("avx512cd")},
                                        {"avx512dq", __builtin_cpu_supports("avx512dq")},
                                        {"avx512vl", __builtin_cpu_supports("avx512vl")}};
  Strings present;
  for (const auto& [name, supported] : all) {
    if (supported) present.push_back(name);
  }
  return present;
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
  return {shell_arguments(fill_words(line, words, native_quote))};
}

}  // namespace felloe
