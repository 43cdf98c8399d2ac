// All that a program printed, for one that may fail.
#pragma once

#include "base/process.hpp"

namespace felloe {

struct Reply {
  Exit exit;
  std::string out, err;
};

Reply reply_of(const Command& command);

}  // namespace felloe
