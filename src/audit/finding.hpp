// Something that an audit has to say about a wheel.
#pragma once

#include <string>
#include <vector>

#include "base/text.hpp"

namespace felloe::audit {

enum class Level {
  note,
  warning,  // may fail, depending on how the wheel is used
  error,    // fails on some system that the wheel's tags admit
};

struct Finding {
  std::string id;  // stable, as in docs/audit.md
  Level level = Level::warning;
  std::string file;  // empty for the wheel as a whole
  std::string message;
  Strings symbols;  // all of them; the message names a few
};

using Findings = std::vector<Finding>;

std::string_view level_name(Level level);

// "a, b, c and 4 more", with C++ names made readable.
std::string some_of(const Strings& symbols);

// The name as it is, if it is no C++ name.
std::string demangle(const std::string& symbol);

}  // namespace felloe::audit
