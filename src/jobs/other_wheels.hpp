// The libraries that a build takes from other wheels, such as torch's.
//
// The compile job notes which requirements it linked to. The finish job installs those again at the
// same versions, with all that they require, for the repair to find. The test gets those versions.
#pragma once

#include "jobs/finish_job.hpp"
#include "repair/repair.hpp"
#include "wheel/wheel.hpp"

namespace felloe::environment {
class Environment;
}

namespace felloe::jobs {

// For repair::KeepRequest::installed. Only the distributions of `pins` count, since only they can
// be installed again. `added` are names that the finished wheel will require too.
std::map<std::string, repair::InstalledLibrary> installed_libraries(const wheel::Wheel& wheel,
                                                                    const Target& target,
                                                                    const fs::path& site_packages,
                                                                    const Strings& pins,
                                                                    const Strings& added);

// The entries of `repair.from-wheels`, and the names of the requirements that the build linked to.
Strings other_wheel_entries(const Strings& from_wheels, const repair::BuiltLibraries& built);

// Installs them, and tells `options` where they are.
void install_other_wheels(const FinishJob::Spec& spec, const CompileJob::Output& compiled,
                          const wheel::Wheel& wheel, const environment::Environment& environment,
                          const Resources& resources, repair::RepairOptions& options);

// A warning for each of `linked` that `found` has in another version. `use` is what was done with
// that version, such as "tested".
Strings version_mismatches(const Variables& linked, const Variables& found, std::string_view use);

}  // namespace felloe::jobs
