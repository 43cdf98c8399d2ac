#include <cstdlib>
#include <cstring>

#include "base/file.hpp"
#include "base/os.hpp"
#include "base/system.hpp"

namespace felloe {

const bool on_windows = false;
const char* const path_list_separator = ":";

Strings own_arguments(int argc, char** argv) {
  return {argv, argv + argc};
}

std::string variable_name(std::string_view name) {
  return std::string(name);
}

void set_variable(const std::string& name, const std::string& value) {
  value.empty() ? unsetenv(name.c_str()) : setenv(name.c_str(), value.c_str(), 1);
}

std::optional<fs::path> home_folder() {
  return variable("HOME");
}

std::optional<fs::path> user_cache_folder() {
  const auto home = home_folder();
  return home ? std::optional(fs::weakly_canonical(*home) / ".cache") : std::nullopt;
}

std::string native_spelling(const fs::path& path) {
  return path;
}

void link_or_copy(const fs::path& target, const fs::path& link) {
  fs::create_symlink(target, link);
}

Strings cpu_features() {
  return split_words(read_file("/proc/cpuinfo"));
}

std::string signal_name(int signal) {
  return strsignal(signal);
}

Strings shell_arguments(const std::string& script) {
  return {"/bin/sh", "-c", script};
}

std::string native_quote(std::string_view word) {
  return shell_quote(word);
}

}  // namespace felloe
