// What a checkout is built for: a branch, tags or a schedule.
#pragma once

#include "base/format.hpp"
#include "base/text.hpp"

namespace felloe::source {

// The branch that is checked out, or that the CI service says it checked out.
std::string current_branch(const fs::path& top);

Strings tags_at_head(const fs::path& top);

// A tagged commit is also built when its branch is pushed, and at night. On a CI service only the
// tag that started the run counts, so that just that run releases it. Elsewhere all tags count.
Strings tags_of_this_run(Strings tags);

// Whether the CI service says that a schedule started this run.
bool is_scheduled_run();

}  // namespace felloe::source
