// The variables that felloe sets in every kind of environment, and how variables enter a key.
#pragma once

#include <set>

#include "environment/settings.hpp"

namespace felloe::environment {

// For every job.
void add_job_variables(const Request& request, Variables& variables);
// For a job that compiles: its cores, its date, and the dependencies' prefix.
void add_compile_variables(const Request& request, Variables& variables);
void add_ccache_variables(const Request& request, Variables& variables);

// Whether one of the names or globs matches the variable `name`.
bool selects(const Strings& patterns, const std::string& name);

// Makes secrets of the variables that `patterns` select.
void add_secrets_among(const Variables& variables, const Strings& patterns);

// The folders in LD_LIBRARY_PATH and LIBRARY_PATH.
std::vector<fs::path> library_folders_of(const Variables& variables);

// A digest of the value, or the absence, of each of `names`. Secrets are left out, and so are the
// variables that cannot change what is built.
Variables variable_digests(const Request& request, const std::set<std::string>& names,
                           const Variables& variables);

}  // namespace felloe::environment
