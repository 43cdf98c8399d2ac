// Fingerprints of files and folders that a job uses in place, without a copy in the store.
//
// Under a folder, .git, __pycache__ and felloe's cache are always left out.
#pragma once

#include <cstdint>
#include <functional>

#include "base/format.hpp"

namespace felloe::store {

// Whether to leave out a further file or folder.
using Skip = std::function<bool(const fs::path&)>;

// A fingerprint of the file's status (size, inode and times), or of that of everything under the
// folder. It is not a cryptographic signature. It differs after any change, but since no content is
// read, it can be compared only on this machine.
std::string signature_of(const fs::path& path);

// A hash of the content and of which files are programs. It is the same on every machine and in
// every folder.
std::string content_digest(const fs::path& path);

// A hash of the names under a folder, and of what `describe` says of each file.
std::string digest_with(const fs::path& path,
                        const std::function<std::string(const fs::path&)>& describe,
                        const Skip& skip = {});

// Whether a file was written, added or removed there at or after `time`, even if that was undone.
bool changed_since(const fs::path& path, std::int64_t time, const Skip& skip = {});

}  // namespace felloe::store
