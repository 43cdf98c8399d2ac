// Foresees which Pythons the wheel of a compile job will suit. Only the order of the jobs rests on
// it, so a wrong guess costs time and nothing else.
#pragma once

#include "run/run.hpp"

namespace felloe::run {

enum class Reach { unknown, one_python, later_pythons };

// That of the job's last wheel, or else what the project declares.
Reach foreseen_reach(const engine::Job& job);
void remember_reach(const engine::Job& job, const engine::Outcome& outcome);

}  // namespace felloe::run
