#include <cstring>

#include "base/os.hpp"

namespace felloe {

const bool on_windows = false;
const char* const path_list_separator = ":";
const bool tar_reads_zip = false;

std::string native_spelling(const fs::path& path) {
  return path;
}

void link_or_copy(const fs::path& target, const fs::path& link) {
  fs::create_symlink(target, link);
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

std::string display_quote(std::string_view word) {
  return shell_quote(word);
}

}  // namespace felloe
