// Secrets in what a job made. A job looks for them itself, since only it knows some values: those
// that its set-up script gave, and those that have changed by the time its result is reused.
#pragma once

#include "jobs/setup.hpp"
#include "scan/scan.hpp"

namespace felloe::jobs {

struct HeldSecret {
  std::string path;     // a member of the wheel, or a file below "extras/" or "symbols/"
  std::string message;  // "the value of NAME"
};
FELLOE_FIELDS(HeldSecret, path, message)

using HeldSecrets = std::vector<HeldSecret>;

// The values that this process knows of the job's secrets, in the wheel and in stored trees.
// `trees` has each tree by the folder that it is reported as.
HeldSecrets find_held_secrets(const Setup& setup, const fs::path& wheel, const Variables& trees);
// Of the tree's blobs, those that hold such a value, each with its message.
Variables blobs_with_secrets(const Setup& setup, const std::string& tree);

std::vector<scan::Finding> as_findings(const HeldSecrets& held);
// The files of the trees. The list of a tree's names is among them, under the name of its folder.
scan::NamedFiles files_of(const Variables& trees);

}  // namespace felloe::jobs
