// Reads what compilers and build systems say when they fail. None of them has a typed form for
// that, so all knowledge of their wording is kept here.
#pragma once

#include "missing/providers.hpp"

namespace felloe::missing {

// The headers and libraries that one failed call of a compiler could not find.
std::vector<Need> needs_in_diagnostics(std::string_view diagnostics);

// The packages that pkg-config did not find, from the file that PKG_CONFIG_LOG names.
std::vector<Need> needs_in_pkg_config_log(std::string_view log);

// What a failed command gave as its reason, without the checks that it printed on the way there.
class FailureReason {
 public:
  explicit FailureReason(std::string_view output);

  // Whether it has these words, whatever their case and the punctuation between them.
  bool mentions(std::string_view words) const;
  // What it says in so many words that the build requires and cannot find.
  const std::vector<Need>& stated_needs() const { return stated_needs_; }
  bool is_from_cmake() const { return is_from_cmake_; }
  // Whether it says that some command failed, as it does after a compiler's error.
  bool is_failed_command() const;

 private:
  std::string words_;  // in lower case, each between spaces
  std::vector<Need> stated_needs_;
  bool is_from_cmake_ = false;
};

}  // namespace felloe::missing
