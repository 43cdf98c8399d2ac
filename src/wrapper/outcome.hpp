// Makes the records of a call that has ended, from the files that it read and wrote.
#pragma once

#include "wrapper/call.hpp"

namespace felloe::wrapper {

// `folder` is the one that the call ran in. A check of the configuration gives no record.
std::vector<MadeFile> files_made_by(const Call& call, const Settings& settings,
                                    const fs::path& folder);

FailedCall failure_of(const Call& call, const fs::path& folder, std::string_view diagnostics);

}  // namespace felloe::wrapper
