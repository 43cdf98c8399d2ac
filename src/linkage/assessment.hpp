// What a format has to say in an audit: which platform tag a wheel fits, and what may go wrong.
#pragma once

#include <map>
#include <set>

#include "linkage/finding.hpp"
#include "model/target.hpp"

namespace felloe::linkage {

constexpr std::size_t no_policy = -1;

// Something that a binary needs and that the oldest policy does not promise.
struct Demand {
  std::size_t rank = no_policy;  // of the oldest policy that does; 0 is the oldest of all
  Strings chain;                 // ends with the file that makes the demand
  std::string library;
  std::string version;
  Strings symbols;
  std::string reason;  // "uses arc4random@GLIBC_2.36"
  bool repairable = false;

  std::string describe() const { return join(chain, " → ") + " " + reason; }
};

struct Assessment {
  std::string tag;              // the best that the wheel fits as it is
  std::string repaired_tag;     // the best that it fits once outside libraries are bundled
  std::string symbols_tag;      // going by symbol versions alone
  Strings policy_tags;          // by rank; empty for a system with a single tag for each processor
  std::vector<Demand> demands;  // the newest first
  std::map<std::string, std::set<std::string>> versions;  // the symbol versions, by library
  std::optional<Libc> libc;           // where the system's tags tell C libraries apart
  std::optional<unsigned> cpu_level;  // where the binaries can be marked with one
  Strings openmp_runtimes;
  Findings findings;
};

}  // namespace felloe::linkage
