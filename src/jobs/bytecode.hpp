// Keeps the bytecode that Python makes of a job's requirements, for the project's later jobs. uv
// installs none, so each job would compile setuptools, numpy or pytest anew.
//
// Python still checks each file against the time and size of its source, which uv's links keep. A
// cache that is damaged or cannot be written is no error.
#pragma once

#include "jobs/resources.hpp"

namespace felloe::jobs {

void restore_bytecode(const fs::path& site_packages, const Resources& resources);
void keep_bytecode(const fs::path& site_packages, const Resources& resources);

}  // namespace felloe::jobs
