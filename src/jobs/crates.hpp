// What the compile job learns of a build's Rust code, and hands to the finish job.
#pragma once

#include "jobs/resources.hpp"
#include "scan/scan.hpp"

namespace felloe::sbom {
struct Crate;
}

namespace felloe::jobs {

// Makes inputs of all that cargo read outside the job, and stores the list of crates. Gives the
// digest of that tree, which is empty where no crate was compiled.
std::string keep_crates(const Setup& setup, const Resources& resources);
std::vector<sbom::Crate> load_crates(const std::string& tree);

// Adds the findings on the CPUs that the project's crates were compiled for.
void check_rust_flags(const Workspace& workspace, scan::Findings& findings);

// maturin writes an SBOM of its own, which names each of the project's crates by its absolute
// folder. Gives a wheel in which the job's folder is spelled as compilers record it.
fs::path without_work_folder_in_sboms(const fs::path& wheel_file, const Workspace& workspace);

}  // namespace felloe::jobs
