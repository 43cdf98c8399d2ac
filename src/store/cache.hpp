// The cache folder. Each kind of content has an area, and each child of an area is one entry:
// a file or folder that can be removed alone, and whose modification time tells its last use.
#pragma once

#include <array>
#include <string_view>

#include "base/file.hpp"

namespace felloe {

// Nothing else in the folder is ever removed, so a wrong FELLOE_CACHE_DIR cannot delete a user's
// files.
inline constexpr std::array cache_areas{
    "blobs",  "ccache", "choices",  "deflated", "dependencies", "downloads", "hashes", "history",
    "images", "kept",   "prefixes", "results",  "runs",         "sources",   "work"};

// FELLOE_CACHE_DIR, else `felloe` in the XDG cache folder. It may not exist yet.
fs::path cache_root();

// Where the entry `name` of `area` is, or would be.
fs::path cache_entry(std::string_view area, std::string_view name);

// Marks an entry as used now, so that pruning takes it last. A missing one is no error.
void touch_entry(const fs::path& entry);

// Only its owner can set an entry's time, so others note their use in an empty file at this path.
fs::path use_note_path(const fs::path& entry);
void note_use(const fs::path& entry);

// The lock file of an entry. Pruning passes over an entry whose lock is held in either mode; an
// entry that is a single file needs no lock once it is open.
fs::path entry_lock_path(const fs::path& entry);

}  // namespace felloe
