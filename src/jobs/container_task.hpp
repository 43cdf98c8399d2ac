// Runs a task inside its container, by starting felloe again there.
#pragma once

#include "engine/job.hpp"
#include "environment/settings.hpp"
#include "tools/provisioner.hpp"

namespace felloe::jobs {

// `provisioner` installs what the job asks for from inside, where nothing is installed.
engine::Outcome run_in_container(const engine::Task& task, const environment::Settings& settings,
                                 tools::Provisioner& provisioner);

}  // namespace felloe::jobs
