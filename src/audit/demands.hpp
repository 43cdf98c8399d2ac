// What a wheel's binaries demand of the system, and so which policies they fit.
#pragma once

#include "audit/loader.hpp"

namespace felloe::audit {

constexpr std::size_t no_policy = -1;

// Something that the oldest policy does not promise.
struct Demand {
  std::size_t rank = no_policy;  // of the oldest policy that does
  Strings chain;                 // ends with the file that makes the demand
  std::string library;
  std::string version;
  Strings symbols;
  std::string reason;  // "uses arc4random@GLIBC_2.36"
  bool repairable = false;

  std::string describe() const { return join(chain, " → ") + " " + reason; }
};

// Calls `visit` once for each file that is or will be in the wheel, with the first load that has
// it.
void for_each_shipped(const std::vector<Load>& loads,
                      const std::function<void(const Load&, std::size_t object)>& visit);

// Of the shipped files, as they will be once outside libraries are bundled. Newest first.
std::vector<Demand> find_demands(const std::vector<Load>& loads, const Target& target);

// Those that are left after a repair.
std::vector<Demand> lasting(std::vector<Demand> demands);

// The oldest policy that meets them all. A binary does not say which musl it needs, so
// musllinux_1_1 is only given where `claimed` has it.
std::optional<Policy> oldest_policy(const std::vector<Demand>& demands, const Target& target,
                                    const Strings& claimed);

// What the loader itself would refuse: libraries that are missing or lack a version. A line each.
Strings load_failures(const std::vector<Load>& loads);

// 1 to 4, for "x86-64" and "x86-64-v2" to "x86-64-v4".
unsigned parse_cpu_level(std::string_view name);
std::string cpu_level_name(unsigned level);

}  // namespace felloe::audit
