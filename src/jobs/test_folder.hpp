// The folder that a test runs in.
#pragma once

#include "jobs/resources.hpp"
#include "wheel/wheel.hpp"

namespace felloe::jobs {

// An entry of `test.data`: "PATH" or "NAME=PATH".
struct DataFolder {
  std::string name;
  fs::path path;

  // A relative path starts at `start`.
  static DataFolder parse(const std::string& entry, const fs::path& start);
};

// Copies `test.sources` into `folder`, and links `test.data` there.
void fill_test_folder(const fs::path& folder, const recipe::Test& test, const wheel::Wheel& wheel,
                      const std::function<std::string(const std::string&)>& expand,
                      const Resources& resources);

// The request for `test.packages`.
tools::CondaRequest test_tools(const recipe::Test& test);

}  // namespace felloe::jobs
