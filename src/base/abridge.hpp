// Shortens a list for a message.
#pragma once

#include "base/format.hpp"
#include "base/text.hpp"

namespace felloe {

// The first `most` items, and then "and N more" where there are more.
inline Strings first_few(Strings items, std::size_t most = 3) {
  if (items.size() <= most) return items;
  const std::size_t more = items.size() - most;
  items.resize(most);
  items.push_back(fmt::format("and {} more", more));
  return items;
}

}  // namespace felloe
