// Finds the extensions whose compile or link failed in a build that succeeded.
//
// Most failed calls are checks, which fail by design. CMake's, Meson's and autoconf's are known by
// their folders and names. A setup.py's own check compiles a small program, or a file that it has
// just written, or it writes to a temporary folder.
#pragma once

#include <functional>

#include "scan/scan.hpp"
#include "wrapper/records.hpp"

namespace felloe::jobs {

constexpr const char* failed_extension_rule = "FE9010";

struct BuildPlaces {
  fs::path work;
  fs::path source;  // the top of the job's copy
  // The text of a file that came with the source; nothing for one that the build wrote.
  std::function<std::optional<std::string>(const fs::path&)> read_original;
};

// The findings are warnings.
scan::Findings find_failed_extensions(const std::vector<wrapper::FailedCall>& failures,
                                      const std::vector<wrapper::MadeFile>& made,
                                      const BuildPlaces& places);

}  // namespace felloe::jobs
