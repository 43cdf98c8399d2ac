// What a checkout lacks of its commit, although git calls it complete.
#pragma once

#include "base/fields.hpp"
#include "source/listing.hpp"

namespace felloe::source {

// The names are relative to the top of the source.
struct Gaps {
  Strings missing_submodules;
  Strings moved_submodules;  // checked out at another commit than the one recorded
  Strings lfs_pointers;      // files that Git LFS never fetched
};
FELLOE_FIELDS(Gaps, missing_submodules, moved_submodules, lfs_pointers)

// `choice` has globs on the paths of submodules. One with `!` in front leaves out what it matches,
// and a submodule that is chosen brings those inside it and those that it lies in.
bool is_chosen_submodule(const Strings& choice, const std::string& name);

// What the listing or the choice of submodules leaves out is no gap.
Gaps find_gaps(const fs::path& root, const Listing& listing, const Strings& submodules);

}  // namespace felloe::source
