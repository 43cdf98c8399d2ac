// The check of `environment.minimum-versions`.
#pragma once

#include "toolchain/job_variables.hpp"
#include "wheel/version.hpp"

namespace felloe::environment {

// The first word of a program's output that is a version with a dot.
std::optional<wheel::Version> version_in(std::string_view text);

// Runs `NAME --version` in `folder`, and throws unless it reports `minimum` or newer.
void check_minimum_version(const std::string& name, const std::string& minimum,
                           const toolchain::JobVariables& variables, const fs::path& folder);

}  // namespace felloe::environment
