// Facts about this process and this machine. Each system answers in its own file under os/.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/format.hpp"
#include "base/text.hpp"

namespace felloe {

// The program's arguments, in UTF-8.
Strings own_arguments(int argc, char** argv);
fs::path own_executable();

using Variables = std::map<std::string, std::string>;

// This process's environment variables.
Variables current_variables();
// Nothing where the variable is unset or empty.
std::optional<std::string> variable(const std::string& name);
// An empty value unsets the variable.
void set_variable(const std::string& name, const std::string& value);
// The name as current_variables() spells it, which is in upper case where names ignore case.
std::string variable_name(std::string_view name);

std::optional<fs::path> home_folder();
// The folder in which the user's programs keep their caches.
std::optional<fs::path> user_cache_folder();
// Looks through the folders of `search_path`, by default through this process's PATH.
std::optional<fs::path> find_program(const std::string& name,
                                     const std::optional<std::string>& search_path = {});

unsigned available_cores();
// As wheel tags spell it: "x86_64", "aarch64".
std::string host_architecture();
// As Linux names them in /proc/cpuinfo.
Strings cpu_features();

}  // namespace felloe
