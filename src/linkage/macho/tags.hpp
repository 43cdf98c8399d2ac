// Which macOS a wheel's tag may name. Each binary states the oldest one that it runs on.
#pragma once

#include "linkage/graph.hpp"
#include "model/target.hpp"

namespace felloe::linkage {

struct MacosNeed {
  Series version;      // the highest that any binary states, or the processor's first
  std::string binary;  // that states it; empty where none does
};

// `target` gives the processors. A universal wheel's tag speaks of Intel Macs, since every Mac with
// Apple silicon has macOS 11.
MacosNeed macos_needed_by(const Load& load, const Target& target);

// The tag for that version. From macOS 11 on, installers know only the first number.
Target tagged_for(Target target, Series version);

}  // namespace felloe::linkage
