// A pipeline file for a CI service. It holds only what the service must know: which builds share a
// machine and a cache, what is handed on, and who may publish.
//
// Each service has a template in data/ci. The scripts there are the same for all of them.
#pragma once

#include "ci/dialect.hpp"
#include "recipe/build.hpp"

namespace felloe::ci {

// The same builds in the same order, with the settings that [[when]] gives them on each occasion.
struct PipelineBuilds {
  std::vector<recipe::Build> usual, on_branch, on_tag, nightly;
};

struct CiOptions {
  Service service = Service::github;
  std::string command;    // that writes the file again
  Strings build;          // "felloe", "build" and its arguments, without --only and --skip
  bool selected = false;  // whether --only or --skip left builds out
  std::string store;      // empty: a folder, handed on as artifacts
  fs::path recipe_folder;
  fs::path recipe_folder_in_checkout;
};

std::string ci_pipeline(const PipelineBuilds& builds, const CiOptions& options);

}  // namespace felloe::ci
