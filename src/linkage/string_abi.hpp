// libstdc++ has two layouts of std::string, chosen by _GLIBCXX_USE_CXX11_ABI.
#pragma once

#include "base/named_enum.hpp"
#include "linkage/finding.hpp"

namespace felloe::linkage {

enum class StringAbi { none, old, cxx11, both };
constexpr auto names_of(StringAbi) {
  return enum_names("none", "old", "cxx11", "both");
}

// Swaps `old` and `cxx11`, and gives `none` for the rest.
StringAbi opposite(StringAbi abi);

// `file` is built for `abi`, and `other` for its opposite.
Finding mixed_string_abis(const std::string& file, StringAbi abi, const std::string& other);

}  // namespace felloe::linkage
