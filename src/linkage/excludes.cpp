#include "linkage/excludes.hpp"

namespace felloe::linkage {

bool Excludes::match(std::string_view name) {
  bool any = false;
  for (const std::string& pattern : patterns_) {
    if (!format_.name_matches({pattern}, name)) continue;
    used_.insert(pattern);
    any = true;
  }
  return any;
}

Strings Excludes::unused() const {
  Strings unused = patterns_;
  std::erase_if(unused, [&](const std::string& pattern) { return used_.contains(pattern); });
  return unused;
}

}  // namespace felloe::linkage
