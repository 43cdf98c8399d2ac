#include "run/prefetcher.hpp"

#include "base/error.hpp"
#include "jobs/job_types.hpp"
#include "jobs/placement.hpp"
#include "recipe/choose.hpp"
#include "store/own_program.hpp"

namespace felloe::run {

Prefetcher::Prefetcher(const Run& run)
    : run_(run),
      folder_(run.folder),
      launcher_(engine::process_launcher({store::own_program().file, "run-job"}, folder_.path())) {
  for (std::size_t index = 0; index < run.graph.jobs.size(); ++index) {
    const engine::Job& job = run.graph.jobs[index];
    if (job.step != Step::compile || !run.wanted(index) || job.placement.is_null()) continue;
    const recipe::EnvironmentKind kind = jobs::setup_of(job.spec).value().settings.environment.kind;
    const bool is_offline = job.placement.get<jobs::Placement>().pins.offline;
    if (recipe::rules_of_kind(kind).installs_tools && !is_offline) compile_jobs_.push_back(index);
  }
}

void Prefetcher::advance() {
  if (running_ && !running_->poll()) return;
  running_.reset();
  std::erase_if(compile_jobs_, [&](std::size_t index) {
    return run_.outcomes[index].state != engine::State::waiting;
  });
  if (compile_jobs_.empty()) return;

  const std::size_t index = compile_jobs_.front();
  const std::size_t environment =
      run_.graph.find(run_.graph.owners[index], Step::environment).value();
  // Where that job's result was kept, the machine is not fresh.
  if (run_.outcomes[environment].attempts == 0) return;
  compile_jobs_.pop_front();
  const engine::Job& job = run_.graph.jobs[index];
  auto placement = job.placement.get<jobs::Placement>();
  placement.prefetches = true;
  try {
    running_ =
        launcher_->launch(index, job, {.step = job.step, .spec = job.spec, .placement = placement});
  } catch (const Error&) {
    // The compile job will meet the same trouble, and report it.
  }
}

}  // namespace felloe::run
