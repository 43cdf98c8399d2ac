#include "run/wheel_reach.hpp"

#include "base/error.hpp"
#include "jobs/job_types.hpp"
#include "jobs/placement.hpp"
#include "recipe/project_facts.hpp"
#include "store/cache.hpp"

namespace felloe::run {
namespace {

jobs::SourceLocation source_of(const engine::Job& job) {
  return job.placement.get<jobs::Placement>().source.value_or(jobs::SourceLocation{});
}

fs::path note_of(const engine::Job& job) {
  const std::string key = store::short_key(source_of(job).project_name + job.name);
  return cache_entry("history", "reach-" + key);
}

Reach declared_reach(const engine::Job& job) {
  const jobs::Setup setup = jobs::setup_of(job.spec).value();
  const fs::path root = source_of(job).root;
  if (root.empty()) return Reach::unknown;
  const std::string tag = recipe::read_build_system(root / setup.source.project).stable_abi;
  if (!tag.starts_with("cp3")) return Reach::unknown;
  const std::string wheel = fmt::format("any-0-{}-abi3-any.whl", tag);
  return jobs::wheel_suits(wheel, setup.settings.python.value()) ? Reach::later_pythons
                                                                 : Reach::one_python;
}

}  // namespace

Reach foreseen_reach(const engine::Job& job) {
  if (job.step != Step::compile) return Reach::unknown;
  try {
    if (!fs::exists(note_of(job))) return declared_reach(job);
    return read_json(note_of(job)).get<bool>() ? Reach::later_pythons : Reach::one_python;
  } catch (const Error&) {
    return Reach::unknown;
  }
}

void remember_reach(const engine::Job& job, const engine::Outcome& outcome) {
  if (job.step != Step::compile || !outcome.succeeded()) return;
  const auto compiled = outcome.result.output.get<jobs::CompileJob::Output>();
  if (!compiled.built_with) return;  // the job only fetched
  Interpreter next = *compiled.built_with;
  ++next.version.minor;
  try {
    write_file(note_of(job), compact_json(compiled.suits(next)));
  } catch (const Error&) {
    // The next run then learns it from the compilers.
  }
}

}  // namespace felloe::run
