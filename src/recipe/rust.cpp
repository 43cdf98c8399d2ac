#include "recipe/rust.hpp"

#include <algorithm>

#include "recipe/toolchain_table.hpp"

namespace felloe::recipe {
namespace {

// Such a recipe has made its own arrangements.
bool lists_rust_package(const Environment& environment) {
  return std::ranges::any_of(environment.packages, [](const std::string& spec) {
    return spec.substr(0, spec.find_first_of(" =<>!~[")) == "rust";
  });
}

void check_version(const std::string& version, const Settings& settings) {
  const Strings parts = split(version, ".");
  const auto is_number = [](const std::string& part) { return parse_number(part).has_value(); };
  if (parts.size() < 2 || parts.size() > 3 || !std::ranges::all_of(parts, is_number)) {
    settings.refuse({"environment.rust-version"},
                    fmt::format("\"{}\" is not a release of Rust", version),
                    "write one such as \"1.93\"; conda-forge has no nightly");
  }
  const Series oldest = toolchain_table().oldest_rust;
  if (Series::parse(parts[0] + "." + parts[1]) < oldest) {
    settings.refuse({"environment.rust-version"}, fmt::format("Rust {} is too old", version),
                    fmt::format("use {} or later", oldest.text()));
  }
}

}  // namespace

void decide_rust(Build& build, const Settings& settings, const ProjectQueries& queries) {
  Environment& environment = build.environment;
  const bool installs_tools = rules_of_kind(environment.kind).installs_tools;
  const bool is_available = installs_tools && rules_of_target(build.target()).conda_has_rust;
  const bool is_asked_for = environment.rust.value_or(!environment.rust_version.empty());
  if (is_asked_for && installs_tools && !is_available) {
    settings.refuse({"environment.rust", "environment.rust-version"},
                    fmt::format("the conda environment has no Rust for {}", build.target().tag()),
                    "build it on that system with kind = \"host\", or in a container");
  }
  if (!environment.rust_version.empty()) check_version(environment.rust_version, settings);
  const bool is_wanted =
      is_available &&
      (is_asked_for || (!environment.rust && queries.facts(build.source).uses_rust &&
                        !lists_rust_package(environment) && queries.may_add_rust()));
  // An explicit `false` is the default, and so must not give a job another key.
  environment.rust.reset();
  if (is_wanted) environment.rust = true;
}

}  // namespace felloe::recipe
