#include "wheel/module_names.hpp"

#include "base/text.hpp"

namespace felloe::wheel {

bool has_extension_module_name(std::string_view path) {
  static const Strings patterns{"*.cpython-*.so", "*.pypy3*.so", "*.abi3*.so", "*.pyd"};
  return glob_match_any(patterns, path.substr(path.rfind('/') + 1));
}

}  // namespace felloe::wheel
