// What a wheel's ELF files demand of the system, and so which policies they fit.
#pragma once

#include "linkage/assessment.hpp"
#include "linkage/elf/policy.hpp"
#include "linkage/graph.hpp"

namespace felloe::linkage {

// In a long chain of libraries, naming the chain of each demand costs more than all else.
enum class Chains { named, left_empty };

// Of the shipped files, as they will be once outside libraries are bundled. Newest first.
std::vector<Demand> find_demands(const Graph& graph, const Target& target, Chains chains);

std::vector<Demand> left_after_repair(std::vector<Demand> demands);

// The oldest policy that meets them all. A binary does not say which musl it needs, so
// musllinux_1_1 is only given where `claimed` has it.
std::optional<Policy> oldest_policy(const std::vector<Demand>& demands, const Target& target,
                                    const Strings& claimed);

// What the loader itself would refuse: libraries that are missing or lack a version. A line each.
Strings load_failures(const Graph& graph);

}  // namespace felloe::linkage
