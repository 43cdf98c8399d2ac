#include "base/path.hpp"

#include "base/text.hpp"

namespace felloe {

bool leaves_folder(const std::string& name) {
  const fs::path path(name);
  return !path.root_path().empty() || has(split(path.generic_string(), "/"), "..");
}

}  // namespace felloe
