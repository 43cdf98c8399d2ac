// What a binary shows of how it was built. Each format has its own traces, or none.
#pragma once

#include "model/target.hpp"
#include "wheel/wheel.hpp"

namespace felloe::repair {

struct BuildTraces {
  std::optional<std::string> abi_tag;  // of the Python that its file name is for, such as "cp312"
  bool needs_libstdcxx = false;
  Strings tools;  // those that name themselves in it
  // An imported symbol of std::string in each of libstdc++'s two ABIs; empty where it has none.
  std::string old_abi_symbol;
  std::string cxx11_abi_symbol;
};

// Empty for a member that is no binary.
BuildTraces build_traces(Os os, const wheel::Wheel& wheel, const std::string& member);

BuildTraces elf_build_traces(const wheel::Wheel& wheel, const std::string& member);

}  // namespace felloe::repair
