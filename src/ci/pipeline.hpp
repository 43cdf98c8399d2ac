// A pipeline file for a CI service. It holds only what the service must know: which builds share a
// machine and a cache, what is handed on, and who may publish.
#pragma once

#include "recipe/build.hpp"

namespace felloe::ci {

enum class Service { github, azure };
constexpr auto names_of(Service) {
  return enum_names("github", "azure");
}

struct CiOptions {
  Service service = Service::github;
  std::string command;    // that writes the file again
  Strings build;          // "felloe", "build" and its arguments, without --only and --skip
  bool selected = false;  // whether --only or --skip left builds out
  std::string store;      // empty: a folder, handed on as artifacts
};

std::string ci_pipeline(const std::vector<recipe::Build>& builds, const CiOptions& options);

}  // namespace felloe::ci
