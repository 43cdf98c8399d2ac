// What a repair refuses, and what it warns of. Each check throws or adds to `result`.
#pragma once

#include <list>

#include "audit/contents.hpp"
#include "audit/demands.hpp"
#include "audit/distribution.hpp"
#include "repair/repair.hpp"

namespace felloe::repair {

// An Error of one heading and its details, of which only the first dozen are shown.
[[noreturn]] void refuse(const std::string& heading, const Strings& details, std::string hint);

// The CPU level, executable stacks and GPU targets of the shipped files.
void check_binaries(const std::vector<audit::Load>& loads, const RepairOptions& options,
                    RepairResult& result);

// A member of the wheel is edited once, so it cannot stay bound to two builds of a library.
void check_shared_members(const std::vector<audit::Load>& loads, RepairResult& result);

// Lists the libraries that stay outside the wheel, and warns of doubtful ones that go into it.
void note_libraries(const std::vector<audit::Load>& loads, const RepairOptions& options,
                    RepairResult& result);

// Each distribution that supplies a library must be among the wheel's requirements. `others` has
// the version of each, by name.
void check_requirements(const wheel::Wheel& wheel, const std::map<std::string, std::string>& others,
                        RepairResult& result);

}  // namespace felloe::repair
