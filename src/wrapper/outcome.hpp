// Makes the records of a call that has ended, from the files that it read and wrote.
#pragma once

#include "wrapper/call.hpp"

namespace felloe::wrapper {

// Of the compiler and all its arguments, less the job's folder, which has another name each time.
std::string flags_digest(const Call& call, const Settings& settings, const fs::path& work_folder);

// A check of the configuration gives no record.
std::vector<MadeFile> files_made_by(const Call& call, const Settings& settings,
                                    const Surroundings& surroundings, std::int64_t began);

// `folder` is the one that the call ran in.
FailedCall failure_of(const Call& call, const fs::path& folder, std::string_view diagnostics);

}  // namespace felloe::wrapper
