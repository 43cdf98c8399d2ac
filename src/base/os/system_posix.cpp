#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "base/file.hpp"
#include "base/system.hpp"
#include "base/text.hpp"

namespace felloe {
namespace {

// A container's CPU quota, which the affinity mask does not show.
std::optional<unsigned> quota_cores() {
  const char* path = "/sys/fs/cgroup/cpu.max";
  if (access(path, R_OK) != 0) return std::nullopt;
  const Strings fields = split_words(read_file(path));
  if (fields.size() != 2) return std::nullopt;
  const auto quota = parse_number(fields[0]);
  const auto period = parse_number(fields[1]);
  if (!quota || !period || *period == 0) return std::nullopt;
  return (*quota + *period - 1) / *period;
}

}  // namespace

Variables current_variables() {
  Variables variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (const auto parts = split_once(*entry, "=")) variables.emplace(parts->first, parts->second);
  }
  return variables;
}

std::optional<std::string> variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::optional<fs::path> find_program(const std::string& name,
                                     const std::optional<std::string>& search_path) {
  const auto runnable = [](const fs::path& path) {
    std::error_code ignored;
    return access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path, ignored);
  };
  if (contains(name, "/")) return runnable(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  const std::string folders = search_path.value_or(variable("PATH").value_or("/usr/bin:/bin"));
  for (const std::string& folder : split(folders, ":")) {
    const fs::path path = fs::path(folder) / name;
    if (!folder.empty() && runnable(path)) return fs::absolute(path);
  }
  return std::nullopt;
}

fs::path own_executable() {
  return fs::read_symlink("/proc/self/exe");
}

unsigned available_cores() {
  cpu_set_t set;
  const unsigned cores = sched_getaffinity(0, sizeof set, &set) == 0
                             ? CPU_COUNT(&set)
                             : std::thread::hardware_concurrency();
  return std::max(1U, std::min(cores, quota_cores().value_or(cores)));
}

std::string host_architecture() {
  utsname names{};
  uname(&names);
  return names.machine;
}

Strings own_arguments(int argc, char** argv) {
  return {argv, argv + argc};
}

std::string variable_name(std::string_view name) {
  return std::string(name);
}

void set_variable(const std::string& name, const std::string& value) {
  if (value.empty()) {
    unsetenv(name.c_str());
  } else {
    setenv(name.c_str(), value.c_str(), 1);
  }
}

std::optional<fs::path> home_folder() {
  return variable("HOME");
}

std::optional<fs::path> user_cache_folder() {
  const auto home = home_folder();
  return home ? std::optional(fs::weakly_canonical(*home) / ".cache") : std::nullopt;
}

Strings cpu_features() {
  return split_words(read_file("/proc/cpuinfo"));
}

}  // namespace felloe
