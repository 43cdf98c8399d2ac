// Names of distributions and of wheel files:
//   {distribution}-{version}(-{build})?-{python}-{abi}-{platform}.whl
// Each of the three tag fields is a set, joined by dots.
#pragma once

#include <string>
#include <string_view>

#include "base/text.hpp"

namespace felloe::wheel {

bool is_valid_name(std::string_view name);
// For comparing: "Demo_GPU" gives "demo-gpu".
std::string normalize_name(std::string_view name);
// For file and folder names: "Demo-GPU" gives "demo_gpu".
std::string escape_name(std::string_view name);

// Throws unless it is a digit followed by letters, digits, dots and underscores.
void check_build_tag(std::string_view tag);

struct WheelName {
  std::string distribution;  // as the file name spells it
  std::string version;       // likewise; always valid
  std::string build;         // empty when there is none
  Strings python_tags;
  Strings abi_tags;
  Strings platform_tags;

  static WheelName parse(std::string_view file_name);

  // With each set of tags sorted.
  std::string file_name() const;
  // Every "python-abi-platform", sorted.
  Strings tags() const;
};

}  // namespace felloe::wheel
