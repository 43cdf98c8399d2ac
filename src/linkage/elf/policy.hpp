// The manylinux and musllinux policies: what a wheel may expect of the systems that a tag covers.
// The facts are in data/policies.toml.
#pragma once

#include <map>

#include "linkage/elf/system.hpp"

namespace felloe::linkage {

struct PolicyTable;

// A small value; the data behind it lasts as long as the program.
class Policy {
 public:
  Policy(const PolicyTable* table, std::size_t rank) : table_(table), rank_(rank) {}

  const Target& target() const;               // as linux_target() gives it
  std::size_t rank() const { return rank_; }  // among those of its target; 0 is the oldest
  std::string tag() const;                    // "manylinux_2_17_x86_64"
  Strings tags() const;                       // the tag, then its aliases
  Series libc_version() const;

  bool allows_library(std::string_view soname) const;
  // Whether the system's libraries have a version such as "GLIBCXX_3.4.24". One of a family that
  // the policies do not govern is allowed.
  bool allows_version(std::string_view version) const;
  // False for the few symbols that some of the systems lack although their version is allowed.
  bool allows_symbol(std::string_view soname, std::string_view symbol) const;

  Strings libraries() const;
  Strings versions() const;
  std::map<std::string, Strings> forbidden_symbols() const;  // by library

 private:
  const PolicyTable* table_;
  std::size_t rank_;
};

// Those of a Linux target's architecture and C library, oldest first. There may be none.
const std::vector<Policy>& policies_for(Target target);

// By tag or alias, with its architecture.
std::optional<Policy> find_policy(std::string_view tag);
// The same, but throws an error that lists the choices.
Policy policy_for(std::string_view tag);

}  // namespace felloe::linkage
