#include "linkage/string_abi.hpp"

namespace felloe::linkage {

StringAbi opposite(StringAbi abi) {
  if (abi == StringAbi::old) return StringAbi::cxx11;
  return abi == StringAbi::cxx11 ? StringAbi::old : StringAbi::none;
}

Finding mixed_string_abis(const std::string& file, StringAbi abi, const std::string& other) {
  return {"string-abi", Level::warning, file,
          fmt::format("is built with _GLIBCXX_USE_CXX11_ABI={:d} and {} with {:d}, so no "
                      "std::string can pass between them",
                      abi == StringAbi::cxx11, other, abi != StringAbi::cxx11)};
}

}  // namespace felloe::linkage
