// Learns from the kernel which paths a program looks up, whether or not it finds them.
#pragma once

#include "base/process.hpp"

namespace felloe {

enum class Lookup { reading, writing };
using SeeLookup = std::function<void(const std::string& absolute_path, Lookup purpose)>;

struct WatchedRun {
  CapturedOutput output;
  bool saw_all = false;  // false where the kernel cannot tell, as before Linux 5.7
};

// Runs a program as run_captured() does. Each time that it or a child of it opens a path or asks
// about one, it waits while `see` is called. The program must be for this machine's architecture,
// and must leave no daemon behind, whose lookups would fail from then on.
WatchedRun run_watching_lookups(const Command& command, const SeeLookup& see);

}  // namespace felloe
