// An entry of the caches that keep what a program gave while the paths that it looked up are
// unchanged.
#pragma once

#include "wrapper/lookups.hpp"

namespace felloe::wrapper {

// The job's folder is masked in all of it.
struct WatchedEntry {
  Strings results;
  PathStates states;
};

void write_entry(const fs::path& file, const WatchedEntry& entry);
// Nothing where there is no entry, or a damaged one.
std::optional<WatchedEntry> read_entry(const fs::path& file);
// Pruning takes the entries first that were used longest ago.
void mark_as_used(const fs::path& file);

}  // namespace felloe::wrapper
