#include "run/core_sharing.hpp"

#include "jobs/job_types.hpp"
#include "jobs/placement.hpp"
#include "wrapper/run.hpp"

namespace felloe::run {
namespace {

// A core is also free for a moment between two compiles.
constexpr double seconds_until_idle = 0.2;

// Only a fixed share keeps a job within its memory. ROCm's builds call compilers by their paths,
// and so pass the wrappers by.
bool can_join(const jobs::Placement& placement, const environment::Settings& settings) {
  return wrapper::can_wrap_compilers() && placement.memory_per_compile == 0 &&
         settings.accelerator.kind != AcceleratorKind::rocm;
}

}  // namespace

CoreSharing::CoreSharing(const Run& run, unsigned cores)
    : run_(run), folder_(run.folder), server_(wrapper::JobServer::create(folder_.path(), cores)) {
  for (std::size_t index = 0; index < run.graph.jobs.size(); ++index) {
    const engine::Job& job = run.graph.jobs[index];
    if (!job.parallel || !run.wanted(index) || job.placement.is_null()) continue;
    const environment::Settings settings = jobs::setup_of(job.spec).value().settings;
    if (can_join(job.placement.get<jobs::Placement>(), settings))
      build_ids_[index] = settings.build_id;
  }
}

void CoreSharing::complete_placement(std::size_t job, Json& placement) const {
  if (!is_joined_by(job)) return;
  auto completed = placement.get<jobs::Placement>();
  completed.job_server = folder_.path();
  placement = completed;
}

void CoreSharing::sample() {
  if (!build_ids_.empty() && !server_.has_idle_core()) last_busy_ = engine::seconds_now();
}

bool CoreSharing::may_start_early(std::size_t job) const {
  if (!is_joined_by(job) || engine::seconds_now() < last_busy_ + seconds_until_idle) return false;
  const std::size_t first = run_.graph.jobs[job].after.front();
  return is_joined_by(first) && server_.uses_full_python_api(build_ids_.at(first));
}

}  // namespace felloe::run
