// The options that name a project and select its builds.
#pragma once

#include "cli/command.hpp"
#include "run/project.hpp"

namespace felloe::cli {

// Followed by `more`.
std::vector<Option> project_options(run::ProjectOptions& target, const std::vector<Option>& more);

// -j, with its default.
Option jobs_option(std::optional<unsigned>& target);
unsigned core_budget(const std::optional<unsigned>& jobs);

Option store_option(std::string& target);

// "felloe build SOURCE --config ...", without --only and --skip.
std::string build_command(const run::ProjectOptions& options);

}  // namespace felloe::cli
