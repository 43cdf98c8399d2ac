// A lock file keeps working when felloe's defaults grow. What it has no pins for, and the user has
// not asked for, is left out with a warning until `felloe lock` adds it.
#pragma once

#include "recipe/build.hpp"

namespace felloe::run {

// False, with a warning, where the lock file has no Rust.
bool lock_allows_rust(const fs::path& lock_file);

// Removes the builds for the newer default Pythons that the lock file has nothing for.
void drop_unlocked_pythons(const fs::path& lock_file, std::vector<recipe::Build>& builds);

// The same for the platforms of zig, which cibuildwheel's settings select without naming them.
void drop_unlocked_platforms(const fs::path& lock_file, std::vector<recipe::Build>& builds);

}  // namespace felloe::run
