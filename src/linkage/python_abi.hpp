// Whether a wheel's extension modules suit the Pythons that its tags allow.
#pragma once

#include "linkage/binary.hpp"
#include "linkage/finding.hpp"
#include "wheel/name.hpp"

namespace felloe::linkage {

// Whether the interpreter is expected to supply a symbol.
bool is_python_symbol(std::string_view name);

// For an abi3 wheel: symbols outside the stable ABI, or newer than the wheel's oldest Python.
// `libraries` are the wheel's own, without its programs.
Findings check_stable_abi(const wheel::WheelName& name,
                          const std::vector<const Binary*>& libraries);

// How a Python on Linux or macOS names its platform in the suffix of a module.
struct SuffixPlatform {
  std::string name;        // "x86_64-linux-musl", "darwin"
  std::string older_name;  // that Pythons before 3.11 may have in its place
};

// Modules that an allowed Python would not import, because of the suffix of their file name.
Findings check_module_suffixes(const wheel::WheelName& name,
                               const std::vector<const Binary*>& libraries,
                               const SuffixPlatform& platform);

}  // namespace felloe::linkage
