// Fingerprints of files and folders that a job uses in place, without a copy in the store.
#pragma once

#include "base/format.hpp"

namespace felloe::store {

// A fingerprint of the file's status (size, inode and times), or of that of everything under the
// folder. It is not a cryptographic signature. It differs after any change, but since no content is
// read, it can be compared only on this machine.
std::string signature_of(const fs::path& path);

// A hash of the content, which is the same on every machine and in every folder.
std::string content_digest(const fs::path& path);

}  // namespace felloe::store
