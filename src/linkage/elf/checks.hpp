// What a repair of ELF files refuses, and what it warns of.
#pragma once

#include "linkage/elf/policy.hpp"
#include "linkage/wheel_linkage.hpp"

namespace felloe::linkage {

// The tags of the oldest policy that the graph fits, of the one `asked` for, and those among
// `claimed` that hold. Throws where it fits none, or not the one asked for.
ChosenTags choose_policy_tags(const Graph& graph, const Target& target, const Strings& claimed,
                              const std::optional<Policy>& asked, const RepairRules& rules,
                              Strings& warnings);

void check_cpu_level(const Graph& graph, const RepairRules& rules);
void check_executable_stacks(const Graph& graph, const RepairRules& rules);

// Doubts about the place that a library is bundled from.
void check_bundled_file(const Link& link, const fs::path& file, Strings& warnings);

// A member of the wheel is edited once, so it cannot stay bound to two builds of a library.
void check_shared_members(const Graph& graph, Strings& warnings);

}  // namespace felloe::linkage
