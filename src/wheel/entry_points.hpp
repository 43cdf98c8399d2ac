// The entry points that a wheel declares.
#pragma once

#include "wheel/wheel.hpp"

namespace felloe::wheel {

struct EntryPoint {
  std::string group, name;
  std::string target;  // "demo.cli:main [extra]"

  // Whether an installer makes a command of it.
  bool is_script() const { return group == "console_scripts" || group == "gui_scripts"; }
};

std::string entry_points_member(const Wheel& wheel);
// Malformed lines are left out; the scan reports them.
std::vector<EntryPoint> entry_points(const Wheel& wheel);

}  // namespace felloe::wheel
