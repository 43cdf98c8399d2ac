#include "ci/release_rules.hpp"

#include <set>

#include "base/console.hpp"

namespace felloe::ci {
namespace {

using recipe::Build;
using Globs = std::set<std::string>;

const Globs default_branches{"main", "master", "release/*"};

// Of the builds that go anywhere.
Globs publishing_branches(const std::vector<Build>& builds) {
  Globs globs;
  for (const Build& build : builds) {
    if (!publishes(build)) continue;
    const recipe::Publish& to = build.publish;
    globs.insert(to.branches.begin(), to.branches.end());
    if (to.branches.empty() && to.tags.empty())
      globs.insert(default_branches.begin(), default_branches.end());
  }
  return globs;
}

Strings triggers_for(const Globs& globs, const Dialect& dialect) {
  Strings triggers;
  for (const std::string& glob : globs) {
    if (!has(triggers, dialect.trigger(glob))) triggers.push_back(dialect.trigger(glob));
  }
  return triggers;
}

std::string is_any_ref(RefKind kind, const Globs& globs, const Dialect& dialect) {
  Strings conditions;
  for (const std::string& glob : globs) conditions.push_back(dialect.is_ref(kind, glob));
  return dialect.any_of(conditions);
}

}  // namespace

bool publishes(const Build& build) {
  const recipe::Publish& to = build.publish;
  return !(to.index + to.repository + to.symbols + to.artifacts).empty();
}

ReleaseRules release_rules(const PipelineBuilds& builds, const Dialect& dialect) {
  Globs branches = publishing_branches(builds.usual);
  branches.merge(publishing_branches(builds.on_branch));
  Globs tags;
  Globs publishing_tags;
  for (const Build& build : builds.on_tag) {
    tags.insert(build.publish.tags.begin(), build.publish.tags.end());
    if (publishes(build))
      publishing_tags.insert(build.publish.tags.begin(), build.publish.tags.end());
  }
  const bool has_schedule = !builds.usual.at(0).ci.schedule.empty();
  const Globs nightly_branches = has_schedule ? publishing_branches(builds.nightly) : Globs{};
  if (has_schedule && nightly_branches.empty()) {
    warn("nightlies are built and tested, but published nowhere");
    say("hint: give them publish.index and publish.branches in a [[when]] with match = { scheduled "
        "= true }\n");
  }

  Strings cases;
  if (!publishing_tags.empty()) cases.push_back(is_any_ref(RefKind::tag, publishing_tags, dialect));
  // Any schedule that someone adds in the service's settings must not release the branch.
  for (const auto& [globs, scheduled] : {std::pair(branches, false), {nightly_branches, true}}) {
    if (globs.empty()) continue;
    cases.push_back(dialect.all_of(
        {dialect.is_scheduled(scheduled), is_any_ref(RefKind::branch, globs, dialect)}));
  }

  Globs started = branches;
  for (const Build& build : builds.on_branch)
    started.insert(build.publish.branches.begin(), build.publish.branches.end());
  if (started.empty() && tags.empty()) started = default_branches;
  started.insert({"main", "master"});  // their caches serve the other branches
  return {triggers_for(started, dialect), triggers_for(tags, dialect),
          cases.empty() ? "" : dialect.any_of(cases)};
}

}  // namespace felloe::ci
