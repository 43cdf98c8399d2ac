#include "linkage/format.hpp"

namespace felloe::linkage {

std::string_view base_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

}  // namespace felloe::linkage
