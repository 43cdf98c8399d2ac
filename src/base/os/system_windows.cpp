#include <algorithm>
#include <limits>
#include <thread>

#include "base/memory.hpp"
#include "base/os/api_windows.hpp"

// The C runtime's own splitting of the command line, which no header declares.
extern "C" int __wgetmainargs(int* count, wchar_t*** words, wchar_t*** variables, int expand,
                              int* new_mode);

namespace felloe {
namespace {

// No Windows shell expands `dist/*.whl`. Other patterns are the values of flags, and are not
// expanded.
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

// Names ignore case, so they are given in upper case.
Variables current_variables() {
  Variables variables;
  wchar_t* block = GetEnvironmentStringsW();
  for (const wchar_t* entry = block; *entry != 0; entry += wcslen(entry) + 1) {
    const std::string text = narrow(entry);
    const auto parts = split_once(text, "=");
    if (parts && !parts->first.empty()) variables.emplace(to_upper(parts->first), parts->second);
  }
  FreeEnvironmentStringsW(block);
  return variables;
}

std::optional<std::string> variable(const std::string& name) {
  std::wstring value(GetEnvironmentVariableW(widen(name).c_str(), nullptr, 0), L'\0');
  if (value.size() < 2) return std::nullopt;
  value.resize(GetEnvironmentVariableW(widen(name).c_str(), value.data(), value.size()));
  return narrow(value);
}

// Unlike Windows itself, this does not look for a bare name in the current folder.
std::optional<fs::path> find_program(const std::string& name,
                                     const std::optional<std::string>& search_path) {
  Strings endings{".exe", ".com", ".bat", ".cmd"};
  if (has(endings, to_lower(fs::path(name).extension().string()))) endings = {""};
  Strings folders = split(search_path.value_or(variable("PATH").value_or("")), ";");
  if (name.find_first_of("/\\") != name.npos) folders = {"."};
  for (const std::string& folder : folders) {
    for (const std::string& ending : endings) {
      const fs::path path = fs::path(replace_all(folder, "\"", "")) / (name + ending);
      const DWORD kind = GetFileAttributesW(long_path(path).c_str());
      if (!folder.empty() && (kind & FILE_ATTRIBUTE_DIRECTORY) == 0) {
        return fs::absolute(path).lexically_normal();
      }
    }
  }
  return std::nullopt;
}

fs::path own_executable() {
  std::wstring name(1 << 15, L'\0');
  name.resize(GetModuleFileNameW(nullptr, name.data(), name.size()));
  return narrow(name);
}

unsigned available_cores() {
  return std::max(1U, std::thread::hardware_concurrency());
}

std::string host_architecture() {
  return "x86_64";
}

std::size_t most_threads_in_memory() {
  return std::numeric_limits<std::size_t>::max();
}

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

}  // namespace felloe
