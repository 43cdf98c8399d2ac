#include "linkage/elf/checks.hpp"

#include "base/error.hpp"
#include "binary/elf/notes.hpp"
#include "linkage/cpu_level.hpp"
#include "linkage/elf/binary.hpp"
#include "linkage/elf/demands.hpp"
#include "linkage/format.hpp"

namespace felloe::linkage {
namespace {

[[noreturn]] void refuse_policy(const std::vector<Demand>& demands, const Policy& policy,
                                const std::optional<Policy>& oldest, bool asked,
                                const RepairRules& rules) {
  Strings details;
  for (const Demand& demand : demands) {
    if (demand.rank > policy.rank()) details.push_back(demand.describe());
  }
  const std::string fallback = oldest ? oldest->tag() : policy.target().tag();
  refuse(asked ? "it cannot be " + policy.tag() : "it fits no policy", details,
         rules.advise_on_platform ? rules.advise_on_platform(fallback)
                                  : "build these with an older toolchain, or ask for " + fallback);
}

}  // namespace

ChosenTags choose_policy_tags(const Graph& graph, const Target& target, const Strings& claimed,
                              const std::optional<Policy>& asked, const RepairRules& rules,
                              Strings& warnings) {
  const auto lasting_demands = [&](Chains chains) {
    const std::vector<Demand> all = find_demands(graph, target, chains);
    return rules.may_edit ? left_after_repair(all) : all;
  };
  const std::vector<Demand> demands = lasting_demands(Chains::left_empty);
  Strings named = claimed;
  if (asked) named.push_back(asked->tag());
  const auto oldest = oldest_policy(demands, target, named);
  if (!oldest || (asked && asked->rank() < oldest->rank())) {
    refuse_policy(lasting_demands(Chains::named), asked.value_or(policies_for(target).back()),
                  oldest, asked.has_value(), rules);
  }
  const Policy lowest = asked && rules.only_platform ? *asked : *oldest;
  std::set<std::string> tags;
  for (const Policy& policy : {lowest, asked.value_or(lowest)}) {
    for (const std::string& tag : policy.tags()) tags.insert(tag);
  }
  for (const std::string& tag : claimed) {
    const auto policy = find_policy(tag);
    if (!policy || policy->target() != target) continue;
    if (policy->rank() < oldest->rank()) {
      warnings.push_back(fmt::format("it was tagged {}, which it does not fit", tag));
    } else if (!rules.only_platform) {
      tags.insert(tag);
    }
  }
  return {{tags.begin(), tags.end()}, lowest.tag()};
}

void check_cpu_level(const Graph& graph, const RepairRules& rules) {
  const unsigned allowed = parse_cpu_level(rules.cpu_level);
  Strings demanding;
  unsigned highest = allowed;
  graph.for_each_shipped([&](const Load& load, const Object& object) {
    if (const unsigned level = elf::x86_level(elf_of(object).elf); level > allowed) {
      demanding.push_back(load.describe(object) + " is built for " + cpu_level_name(level));
      highest = std::max(highest, level);
    }
  });
  if (demanding.empty()) return;
  refuse("it needs a newer CPU than a platform tag can promise", demanding,
         "build with -march=" + cpu_level_name(allowed) + ", or accept it with --cpu-level " +
             cpu_level_name(highest) + " (build.cpu-level in a recipe)");
}

void check_executable_stacks(const Graph& graph, const RepairRules& rules) {
  if (rules.executable_stack != ExecutableStack::refuse) return;
  Strings asking;
  graph.for_each_shipped([&](const Load& load, const Object& object) {
    const elf::File& file = elf_of(object).elf;
    if (file.is_program() || !file.wants_executable_stack()) return;
    // A library with no mark at all never asked for one, and gets the mark that says so.
    if (file.segment(elf::pt::gnu_stack) != nullptr || !rules.may_edit) {
      asking.push_back(load.describe(object));
    }
  });
  if (asking.empty()) return;
  refuse("glibc 2.41 and later do not load a library that asks for an executable stack", asking,
         "link with -Wl,-z,noexecstack, or pass --executable-stack clear "
         "(repair.executable-stack in a recipe)");
}

void check_bundled_file(const Link& link, const fs::path& file, Strings& warnings) {
  if (!link.remark.empty()) {
    warnings.push_back(fmt::format("{} is bundled, though {}", file, link.remark));
  }
  if (contains(file.string(), "-packages/")) {
    warnings.push_back(
        fmt::format("{} is part of an installed distribution; --from-wheel "
                    "(repair.from-wheels in a recipe) would leave it there",
                    base_name(link.name)));
  }
  if (file.parent_path().filename() == "stubs") {
    throw Error(fmt::format("{} is a stub for linking, and cannot be bundled", file),
                "take its folder off the search path");
  }
}

void check_shared_members(const Graph& graph, Strings& warnings) {
  std::map<std::pair<const Binary*, std::string>, const ElfBinary*> first;
  std::set<std::string> lines;
  for (const Load& load : graph.loads) {
    for (const Object& object : load.objects) {
      for (const Link& link : object.links) {
        if (object.source != Source::wheel || link.object == no_object) continue;
        const ElfBinary* library = &elf_of(load.objects[link.object]);
        const ElfBinary* chosen =
            first.try_emplace({object.binary, link.name}, library).first->second;
        if (chosen == library || same_code(*chosen, *library)) continue;
        lines.insert(fmt::format("{} now always gets {}, where it got {} under {}",
                                 object.binary->name(), chosen->name(), library->name(),
                                 load.describe(load.objects[0])));
      }
    }
  }
  warnings.insert(warnings.end(), lines.begin(), lines.end());
}

}  // namespace felloe::linkage
