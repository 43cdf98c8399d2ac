// Scans the files that are released beside a build's main wheel.
#pragma once

#include "jobs/resources.hpp"
#include "scan/scan.hpp"

namespace felloe::jobs {

// What findings call an sdist or an artifact: "sdist", or "artifacts/NAME". The path of a member
// follows that after a slash.
std::string finding_path(FileKind kind, const std::string& name);

// The findings are judged.
scan::Findings scan_further_files(const FurtherFiles& files, const scan::ScanOptions& options,
                                  const Workspace& workspace);

}  // namespace felloe::jobs
