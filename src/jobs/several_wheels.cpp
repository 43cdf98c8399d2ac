#include "jobs/several_wheels.hpp"

#include <algorithm>

#include "jobs/built_against.hpp"
#include "jobs/options.hpp"
#include "jobs/resources.hpp"
#include "store/tree.hpp"
#include "wheel/requirement.hpp"
#include "wheel/wheel.hpp"

namespace felloe::jobs {
namespace {

// One wheel, with the settings and inputs of a job that had only that one to finish.
struct Part {
  FinishJob::Spec spec;
  FinishJob::Needs needs;
  std::string name;     // of its distribution, as compiled
  Strings required;     // the names in its Requires-Dist
  std::string new_pin;  // "NAME==VERSION", where the recipe changes either
  std::optional<FinishJob::Output> finished;
};

// The keys that name or add something are about the main wheel. Versions hold for all.
FinishJob::Spec spec_for_other_wheel(FinishJob::Spec spec) {
  spec.wheel = {.version = spec.wheel.version,
                .local_version = spec.wheel.local_version,
                .nightly = spec.wheel.nightly,
                .build_tag = spec.wheel.build_tag};
  spec.repair.include.clear();
  spec.repair.data.clear();
  spec.repair.preload = false;
  spec.repair.from_wheels.clear();
  spec.pinned_requirements.clear();
  return spec;
}

FinishJob::Needs needs_for_other_wheel(FinishJob::Needs needs, const CompiledWheel& other) {
  needs.compile.wheel = other.wheel;
  needs.compile.libraries = other.libraries;
  needs.compile.debug_files = other.debug_files;
  needs.compile.findings.clear();
  needs.compile.held_secrets.clear();
  if (needs.dependencies) needs.dependencies->findings.clear();
  return needs;
}

Part read_part(FinishJob::Spec spec, FinishJob::Needs needs, const Workspace& workspace) {
  const StoredFile stored = needs.compile.wheel;
  auto wheel =
      wheel::Wheel::open_lazily(workspace.check_out(stored.tree, "compiled") / stored.name);
  Part part{std::move(spec), std::move(needs), wheel::normalize_name(wheel.name().distribution)};
  const std::string version = wheel.name().version;
  identity::apply_identity(
      wheel, identity_options(with_versions(part.spec.wheel, part.needs.compile.built_against)));
  for (const std::string& text : wheel.metadata().get_all("Requires-Dist"))
    part.required.push_back(wheel::requirement_name(text));
  const std::string new_name = wheel::normalize_name(wheel.name().distribution);
  if (new_name != part.name || wheel.name().version != version)
    part.new_pin = fmt::format("{}=={}", new_name, wheel.name().version);
  return part;
}

// Of wheels that require each other, the first one goes first.
Part& next_part(std::vector<Part>& parts) {
  const auto is_ready = [&](const Part& part) {
    return !part.finished && std::ranges::none_of(parts, [&](const Part& other) {
      return !other.finished && &other != &part && has(part.required, other.name);
    });
  };
  const auto ready = std::ranges::find_if(parts, is_ready);
  if (ready != parts.end()) return *ready;
  return *std::ranges::find_if(parts, [](const Part& part) { return !part.finished; });
}

void finish_part(Part& part, const std::vector<Part>& parts, const Resources& resources) {
  Siblings siblings{.is_main = &part == &parts.back()};
  for (const Part& other : parts) {
    if (&other == &part || !has(part.required, other.name)) continue;
    if (!other.new_pin.empty())
      part.spec.wheel.replace_required.push_back(other.name + " -> " + other.new_pin);
    if (!other.finished) continue;
    const StoredFile& file = other.finished->wheel;
    siblings.required.push_back(resources.workspace.check_out(file.tree, "siblings") / file.name);
  }
  Workspace workspace({.parent = resources.workspace.folder(),
                       .project = part.spec.setup.source.project,
                       .keep = true});  // it goes with the job's own
  part.finished = within(part.needs.compile.wheel.name, [&] {
    return finish_wheel(part.spec, part.needs, siblings,
                        {resources.placement, resources.attempt, workspace, resources.provisioner,
                         resources.journal});
  });
}

template <typename Item>
void append(std::vector<Item>& list, const std::vector<Item>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

void add_other_wheel(FinishJob::Output& main, const FinishJob::Output& other) {
  main.further.push_back({FileKind::wheel, other.wheel});
  main.needs_libstdcxx = main.needs_libstdcxx || other.needs_libstdcxx;
  main.symbols = store::merge_trees({main.symbols, other.symbols});
  main.stubs = store::merge_trees({main.stubs, other.stubs});
  main.linked_versions.insert(other.linked_versions.begin(), other.linked_versions.end());
  append(main.bundled, other.bundled);
  append(main.left_out, other.left_out);
  append(main.packaged, other.packaged);
  append(main.held_secrets, other.held_secrets);
  append(main.findings, other.findings);
}

}  // namespace

FinishJob::Output finish_wheels(const FinishJob::Spec& spec, const FinishJob::Needs& needs,
                                const Resources& resources) {
  std::vector<Part> parts;
  for (const CompiledWheel& other : needs.compile.more_wheels) {
    parts.push_back(read_part(spec_for_other_wheel(spec), needs_for_other_wheel(needs, other),
                              resources.workspace));
  }
  parts.push_back(read_part(spec, needs, resources.workspace));
  for (std::size_t count = 0; count < parts.size(); ++count)
    finish_part(next_part(parts), parts, resources);

  FinishJob::Output output = *parts.back().finished;
  parts.pop_back();
  for (const Part& part : parts) add_other_wheel(output, *part.finished);
  return output;
}

}  // namespace felloe::jobs
