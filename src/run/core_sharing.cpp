#include "run/core_sharing.hpp"

#include <algorithm>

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
      members_[index] = {settings.build_id, foreseen_reach(job)};
  }
}

void CoreSharing::complete_placement(std::size_t job, Json& placement) const {
  if (!is_joined_by(job)) return;
  auto completed = placement.get<jobs::Placement>();
  completed.job_server = folder_.path();
  placement = completed;
}

void CoreSharing::sample() {
  if (!members_.empty() && !server_.has_idle_core()) last_busy_ = engine::seconds_now();
}

bool CoreSharing::may_start_early(std::size_t job) const {
  if (!is_joined_by(job) || engine::seconds_now() < last_busy_ + seconds_until_idle) return false;
  const std::size_t first = run_.graph.jobs[job].after.front();
  return is_joined_by(first) && expected_reach(first) == Reach::one_python;
}

bool CoreSharing::should_wait(std::size_t job) const {
  const std::vector<engine::Job>& jobs = run_.graph.jobs;
  if (!is_joined_by(job) || jobs[job].after.empty()) return false;
  return std::ranges::any_of(members_, [&](const auto& member) {
    const std::size_t other = member.first;
    return other < job && jobs[other].after == jobs[job].after && !run_.outcomes[other].over() &&
           expected_reach(other) == Reach::later_pythons;
  });
}

Reach CoreSharing::expected_reach(std::size_t job) const {
  const Member& member = members_.at(job);
  const wrapper::PythonApi api = server_.python_api(member.build_id);
  if (api == wrapper::PythonApi::full) return Reach::one_python;
  // Code for the limited API need not end up in a wheel with that tag, so that is the weakest sign.
  if (member.foreseen != Reach::unknown) return member.foreseen;
  return api == wrapper::PythonApi::limited ? Reach::later_pythons : Reach::unknown;
}

}  // namespace felloe::run
