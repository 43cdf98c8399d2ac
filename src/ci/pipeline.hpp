// A pipeline file for a CI service. It holds only what the service must know: which builds share a
// machine and a cache, what is handed on, and who may publish.
#pragma once

#include "recipe/build.hpp"

namespace felloe::ci {

struct CiOptions {
  std::string service;    // "github" or "azure"
  std::string command;    // that writes the file again
  Strings build;          // "felloe", "build" and its arguments, without --only and --skip
  bool selected = false;  // whether --only or --skip left builds out
  std::string store;      // empty: a folder, handed on as artifacts
};

std::string ci_pipeline(const std::vector<recipe::Build>& builds, const CiOptions& options);

}  // namespace felloe::ci
