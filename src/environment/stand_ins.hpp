// Programs that a job's commands find in place of the system's: yum and its kin, sudo, ldconfig and
// auditwheel. Each is a script that starts felloe, and tells the job what it saw through files.
//
// Packages are solved together and the compilers are told of them before any command runs. So where
// a command asks for one that the build lacks, the stand-in stops that command, and the job starts
// again from a fresh copy of the source with the package added.
#pragma once

#include "base/error.hpp"
#include "base/system.hpp"
#include "environment/settings.hpp"

namespace felloe::environment {

// felloe's first argument where it is a stand-in. The job's folder and the program's name follow.
constexpr std::string_view stand_in_command = "stand-in";
void run_stand_in(const Strings& arguments);

// Writes yum and its kin, sudo and ldconfig. Returns their folder, for PATH.
fs::path write_system_stand_ins(const Request& request);
// The names for which the job in this folder has to start again.
Strings wanted_packages(const fs::path& work);
// The first call that a stand-in refused since this was last asked.
std::optional<Error> take_refusal(const fs::path& work);

struct AuditwheelSettings {
  std::vector<fs::path> folders;  // to bundle from
  bool hermetic = false;          // the system's own are not searched
  Strings deferred;               // libraries that it leaves for the finish job to bundle
};
FELLOE_FIELDS(AuditwheelSettings, folders, hermetic, deferred)

// Puts an `auditwheel` in front of any other, also for `python -m auditwheel`.
void add_auditwheel(const fs::path& work, const AuditwheelSettings& settings, Variables& variables);
// What its calls were told to leave out, which felloe's own repair must leave out too.
Strings excluded_by_auditwheel(const fs::path& work);

// The command that a call of sudo runs, as arguments for `env`.
Strings command_of_sudo(const Strings& arguments);

}  // namespace felloe::environment
