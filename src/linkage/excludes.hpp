// The globs of --exclude. It remembers which have matched, since an unused one is often a mistake.
#pragma once

#include <set>

#include "linkage/format.hpp"

namespace felloe::linkage {

class Excludes {
 public:
  Excludes(const Format& format, Strings patterns)
      : format_(format), patterns_(std::move(patterns)) {}

  bool match(std::string_view name);
  Strings unused() const;

 private:
  const Format& format_;
  Strings patterns_;
  std::set<std::string> used_;
};

}  // namespace felloe::linkage
