// Something that an audit or a repair has to say about a wheel.
#pragma once

#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/named_enum.hpp"

namespace felloe::linkage {

enum class Level {
  note,
  warning,  // may fail, depending on how the wheel is used
  error,    // fails on some system that the wheel's tags allow
};
constexpr auto names_of(Level) {
  return enum_names("note", "warning", "error");
}

struct Finding {
  std::string id;  // stable, and listed in data/audit_findings.toml
  Level level = Level::warning;
  std::string file;  // empty for the wheel as a whole
  std::string message;
  Strings symbols;  // all of them; the message names a few

  // The file, if any, and the message.
  std::string line() const;
};

using Findings = std::vector<Finding>;

void append(Findings& findings, const Findings& more);

// None for fewer than two.
Findings check_openmp_runtimes(const Strings& runtimes);

// Throws an Error of one heading and its details, of which only the first dozen are shown.
[[noreturn]] void refuse(const std::string& heading, const Strings& details, std::string hint);

// For a member that is named as a binary, but that `cause` kept from being read.
Error malformed_member(const std::string& member, const Error& cause);

// "a, b, c and 4 more", with C++ names made readable.
std::string some_of(const Strings& symbols);

// The name as it is, if it is no C++ name.
std::string demangle(const std::string& symbol);

}  // namespace felloe::linkage
