#include "wheel/stable_name.hpp"

#include "base/text.hpp"

namespace felloe::wheel {

std::string stable_name(const std::string& path) {
  Strings parts = split(path, "/");
  if (parts.size() > 1 && (parts[0].ends_with(".dist-info") || parts[0].ends_with(".data"))) {
    parts[0].erase(0, parts[0].rfind('.'));
  }
  if (parts.empty()) return {};
  std::string& file = parts.back();
  if (glob_match_any({"*.so", "*.so.*", "*.pyd", "*.dll", "*.dylib"}, file)) {
    // What follows the stem is an ABI tag or a version, and a bundled library's stem has a hash.
    file.erase(file.find('.'));
    const std::size_t dash = file.rfind('-');
    if (dash != std::string::npos && file.size() - dash > 8 &&
        file.find_first_not_of("0123456789abcdef", dash + 1) == std::string::npos) {
      file.erase(dash);
    }
  }
  return join(parts, "/");
}

}  // namespace felloe::wheel
