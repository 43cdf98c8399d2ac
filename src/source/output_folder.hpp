// Tells what felloe delivered into an output folder from the user's files, which may lie among it.
#pragma once

#include "base/format.hpp"

namespace felloe::source {

// Marks an output folder, so that what is delivered there is never taken for source.
constexpr const char* output_mark = "records/.felloe";
// An sdist or an artifact has no record of its own, but an empty records/PATH with this ending.
constexpr const char* further_file_mark = ".delivered";

// Whether `path` is a wheel, record, symbol file or extra that felloe delivered into a marked
// folder, or a folder that holds nothing else. What cannot be read is not.
bool is_felloe_output(const fs::path& path);
// Whether this folder or one above it is marked. No other folder has such a file.
bool is_in_output_folder(const fs::path& folder);

}  // namespace felloe::source
