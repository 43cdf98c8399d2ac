// Facts about this process and machine.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/format.hpp"

namespace felloe {

using Variables = std::map<std::string, std::string>;

Variables current_variables();
// Nothing where the variable is unset or empty.
std::optional<std::string> variable(const std::string& name);

// Looks through the folders of `search_path`, by default through this process's PATH.
std::optional<fs::path> find_program(const std::string& name,
                                     const std::optional<std::string>& search_path = {});
fs::path own_executable();

unsigned available_cores();
// As wheel tags spell it: "x86_64", "aarch64".
std::string host_architecture();

}  // namespace felloe
