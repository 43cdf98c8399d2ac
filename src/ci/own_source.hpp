// Where a pipeline gets felloe itself: the setting `ci.felloe`.
//
// Each form pins the very bytes or the very commit. A bare name would let whoever registers it on a
// public index run code in the job that may publish.
#pragma once

#include "base/system.hpp"

namespace felloe::ci {

// The values that data/ci/obtain.txt takes: `path`; `url` and `sha256`; or `git` and `commit`.
// Throws a usage error for any other form.
Variables parse_own_source(const std::string& text);

}  // namespace felloe::ci
