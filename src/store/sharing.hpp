// A cache that the users of a group share.
//
// Jobs run under umask 022, since the modes of built files end up in wheels. So the cache's folders
// are opened to the group one by one. Files stay read-only for others, who replace them by rename.
#pragma once

#include <string_view>

#include "base/format.hpp"

namespace felloe::store {

// Makes the folders that all runs write to. The cache becomes shared where the umask or the mode of
// its top folder lets the group write.
void prepare_cache();
bool is_cache_shared();

// Makes a folder of the cache in which, if that is shared, the group may write.
void make_shared_folder(const fs::path& folder);
// Lets the group repair and prune an entry that is complete.
void share_entry(const fs::path& entry);
// Frees an entry's name, even where another user was stopped before sharing it.
void clear_entry(const fs::path& entry);

// The place of an entry that only one user can work in, because other programs write there or check
// its owner. The first user gets `name` itself.
fs::path personal_entry(std::string_view area, std::string_view name);

// Whether a file of the cache was made by this user.
bool is_own(const fs::path& file);

}  // namespace felloe::store
