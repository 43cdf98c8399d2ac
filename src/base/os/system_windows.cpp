#include <algorithm>
#include <limits>
#include <thread>

#include "base/memory.hpp"
#include "base/os/api_windows.hpp"

namespace felloe {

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

// Never the current folder, which Windows itself would search.
std::optional<fs::path> find_program(const std::string& name,
                                     const std::optional<std::string>& search_path) {
  static const Strings endings{".exe", ".com", ".bat", ".cmd"};
  const bool complete = has(endings, to_lower(fs::path(name).extension().string()));
  const bool placed = name.find_first_of("/\\") != name.npos;
  const std::string folders = search_path.value_or(variable("PATH").value_or(""));
  for (const std::string& folder : placed ? Strings{"."} : split(folders, ";")) {
    for (const std::string& ending : complete ? Strings{""} : endings) {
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

}  // namespace felloe
