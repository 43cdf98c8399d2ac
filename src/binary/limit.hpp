// Bounds on what a file can make its reader hold or do; docs/limits.md lists them. A few compressed
// bytes can claim millions of entries, and any number of entries can point at one long string.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/error.hpp"

namespace felloe {

struct Limit {
  std::uint64_t most = 0;
  std::string_view what;  // "sections"

  void check(std::uint64_t count) const {
    if (count > most) fail("it passes the limit of {} {}", most, what);
  }
};

// Holds the sum of the lengths of many names to a limit.
class NameBudget {
 public:
  explicit NameBudget(std::uint64_t most_bytes) : limit_{most_bytes, "bytes of names"} {}

  std::string_view spend(std::string_view name) {
    limit_.check(spent_ += name.size());
    return name;
  }

 private:
  Limit limit_;
  std::uint64_t spent_ = 0;
};

}  // namespace felloe
