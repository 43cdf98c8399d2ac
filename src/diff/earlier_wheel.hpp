// Finds the wheel of an earlier release that a new wheel takes the place of.
#pragma once

#include "base/format.hpp"
#include "model/target.hpp"
#include "wheel/name.hpp"

namespace felloe::diff {

// Whether the text that names a release is a path. Otherwise it is a requirement, as "demo==1.2".
bool names_release_by_path(const std::string& release);

// Of a file, or of the wheels in and below a folder. Throws where none is for the same machines.
fs::path choose_earlier_wheel(const fs::path& path, const wheel::WheelName& wheel);

// Has pip fetch it into `folder`. Without a version, it is the last one before the wheel's own.
// Throws where the user's indexes give none.
fs::path download_earlier_wheel(const std::string& release, const wheel::WheelName& wheel,
                                const fs::path& folder);

// Nothing where no platform tag names a target, as in "any".
std::optional<Target> oldest_target_of(const wheel::WheelName& wheel);
// Nothing where no Python tag names a version, as in "py3".
std::optional<Series> oldest_python_of(const wheel::WheelName& wheel);
// Whether they differ at most in how old a system they allow.
bool are_for_one_machine(const wheel::WheelName& one, const wheel::WheelName& other);

}  // namespace felloe::diff
