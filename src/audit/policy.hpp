// The manylinux and musllinux policies: what a wheel may expect of the systems that a tag covers.
// The facts are in data/policies.txt.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace felloe::audit {

enum class Libc { glibc, musl };

struct Target {
  std::string architecture;  // as tags spell it
  Libc libc = Libc::glibc;

  std::string linux_tag() const { return "linux_" + architecture; }
  std::string loader() const;  // the path that a portable program names as its interpreter
  std::string loader_name() const { return loader().substr(loader().rfind('/') + 1); }
  std::string libc_name() const;
  // The loader, or a name that the loader itself answers to, as musl's does for libm.so.
  bool is_loader(std::string_view library) const;
  auto operator<=>(const Target&) const = default;
};

struct PolicyTable;

// A small value; the data behind it lasts as long as the program.
class Policy {
 public:
  Policy(const PolicyTable* table, std::size_t rank) : table_(table), rank_(rank) {}

  const Target& target() const;
  std::size_t rank() const { return rank_; }  // among those of its target; 0 is the oldest
  std::string tag() const;                    // "manylinux_2_17_x86_64"
  Strings tags() const;                       // the tag, then its aliases
  std::string libc_version() const;           // "2.17"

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

Strings known_architectures();

// Oldest first; empty if the target has none.
const std::vector<Policy>& policies_for(const Target& target);

// By tag or alias, with its architecture.
std::optional<Policy> find_policy(std::string_view tag);
// The same, but throws an error that lists the choices.
Policy policy_for(std::string_view tag);

// What any Linux platform tag is for, also one with no policy. `linux_*` gives glibc.
std::optional<Target> target_of_tag(std::string_view tag);

// Whether a library belongs to a device driver. It must match the kernel, so it is never bundled.
bool is_driver_library(std::string_view soname);

}  // namespace felloe::audit
