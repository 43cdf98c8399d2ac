#include "pipeline/executors.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/file.hpp"
#include "base/interrupt.hpp"
#include "base/json.hpp"
#include "base/log.hpp"
#include "base/os.hpp"
#include "engine/slurm.hpp"
#include "pipeline/inputs.hpp"
#include "pipeline/shared_store.hpp"
#include "report/progress.hpp"
#include "store/cache.hpp"

namespace felloe::pipeline {
namespace {

using engine::State;

// A large folder is walked once for all the jobs that observed it, until a job has run.
class Observer {
 public:
  explicit Observer(const Run& run) : pins_(pin_sources(run.graph.jobs.at(0).spec)) {}

  const std::string& operator()(const std::string& name) {
    if (!seen_.contains(name)) seen_[name] = observe(pins_, name);
    return seen_[name];
  }
  void forget() { seen_.clear(); }

 private:
  tools::Pins pins_;
  Variables seen_;
};

engine::Hooks hooks_for(const Run& run, Observer& observer) {
  return {.observe = std::ref(observer), .stand_in = [&run](std::size_t job) {
            return find_reusable_wheel(run.graph.jobs, run.outcomes, job);
          }};
}

engine::RunOptions options_for(const Run& run, unsigned cores) {
  return {run.folder, run.project, cores, run.retries, run.rebuild, false, [&run](std::size_t job) {
            return run.wanted(job);
          }};
}

// The nodes run a copy in the run's folder: they may not see the user's, which may also change.
engine::SlurmRun open_slurm(Run& run) {
  const std::size_t limit = parse_number(run.graph.builds.at(0).slurm.max_jobs).value_or(0);
  return {run.graph.jobs,
          run.outcomes,
          {run.folder,
           {run.folder / "felloe", "run-slurm-job", run.folder},
           limit,
           [&run](std::size_t job) { return run.wanted(job); }}};
}

void sleep_briefly() {
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
}

}  // namespace

void run_here(Run& run, const Execution& execution) {
  report::Progress progress(run.graph.jobs, run.outcomes,
                            {run.folder, execution.explain, execution.show_logs});
  Observer observer(run);
  engine::Hooks hooks = hooks_for(run, observer);
  hooks.prepare = [&](std::size_t job, Variables& spec) {
    if (execution.prepare) execution.prepare(job, spec);
    spec["budget"] = std::to_string(execution.cores);
  };
  hooks.changed = [&](std::size_t job) {
    if (run.outcomes[job].attempts > 0) observer.forget();
    progress.changed(job);
    if (execution.changed) execution.changed();
  };
  hooks.tick = [&] { progress.tick(); };
  engine::RunOptions options = options_for(run, execution.cores);
  options.fail_fast = execution.fail_fast;
  engine::run_graph(run.graph.jobs, run.outcomes, options, hooks);
}

void submit_to_slurm(Run& run) {
  if (on_windows) throw Error("felloe submits to Slurm only on Linux", "", ExitCode::usage);
  if (!find_program("sbatch"))
    throw Error("there is no sbatch on PATH", "run on a login node of the cluster",
                ExitCode::usage);
  run.on_slurm = true;
  Observer observer(run);
  engine::RunOptions options = options_for(run, 1);
  options.settle_only = true;
  // What this machine found that it cannot test says nothing of the nodes.
  options.wanted = [&](std::size_t job) {
    const recipe::Build& build = run.graph.builds[run.graph.owners[job]];
    const bool hardware = !build.test.needs.empty() || !build.compile.cpu_level.empty();
    return run.wanted(job) && !(run.graph.jobs[job].step == "test" && hardware);
  };
  engine::run_graph(run.graph.jobs, run.outcomes, options, hooks_for(run, observer));
  copy_file_atomically(own_executable(), run.folder / "felloe", 0755);
  write_file(state_file(run.folder), compact_json(to_json(run)));
}

void follow_slurm(Run& run, const Execution& execution, Follow follow, bool owned) {
  engine::SlurmRun slurm = open_slurm(run);
  report::Progress progress(run.graph.jobs, run.outcomes,
                            {run.folder, execution.explain, execution.show_logs});
  if (!owned) slurm.read_outcomes();
  std::vector<State> shown;
  for (const engine::Outcome& outcome : run.outcomes) shown.push_back(outcome.state);
  const auto show = [&] {
    for (std::size_t job = 0; job < shown.size(); ++job) {
      if (std::exchange(shown[job], run.outcomes[job].state) != run.outcomes[job].state)
        progress.changed(job);
    }
    if (execution.changed) execution.changed();
    progress.tick();
  };
  // Slurm is asked less often as the run gets older; the jobs' own files are read all the time.
  const double began = engine::seconds_now();
  for (double next_question = 0; !slurm.all_over(); sleep_briefly()) {
    const double now = engine::seconds_now();
    try {
      now < next_question ? slurm.read_outcomes() : slurm.advance();
    } catch (const Error& error) {
      if (!interrupted() && next_question == 0) throw;
      if (!interrupted())
        log_line(fmt::format("warning: {}", error.what()));  // the controller may be restarting
    }
    if (now >= next_question) next_question = now + std::clamp((now - began) / 20, 1.0, 30.0);
    const bool failed = execution.fail_fast && std::ranges::count(run.outcomes, State::failed,
                                                                  &engine::Outcome::state) != 0;
    const bool stops = interrupted();
    if (owned && (stops || failed)) slurm.cancel();
    show();
    // From here on, each job submits the next ones.
    const bool under_way =
        slurm.all_submitted() ||
        (slurm.any_submitted() && parse_number(run.graph.builds[0].slurm.max_jobs) > 1U);
    if (stops || follow == Follow::look || (follow == Follow::until_submitted && under_way)) return;
  }
  show();
}

void cancel_slurm(Run& run) {
  open_slurm(run).cancel();
}

ExitCode run_slurm_job(const fs::path& run_folder, std::size_t index) {
  Run run = run_from_json(read_json(state_file(run_folder)));
  const FileLock in_use = FileLock::acquire(entry_lock_path(run_folder), FileLock::Mode::shared);
  engine::SlurmRun slurm = open_slurm(run);
  slurm.read_outcomes();
  engine::Job& job = run.graph.jobs.at(index);
  for (int tries = 0;
       tries < 500 &&
       !std::ranges::all_of(job.needs, [&](std::size_t need) { return run.outcomes[need].over(); });
       ++tries) {
    sleep_briefly();  // a network file system may be slow to show what they wrote
    slurm.read_outcomes();
  }
  if (run.outcomes[index].state == State::cancelled) return ExitCode::interrupted;
  run.outcomes[index] = {};  // Slurm starts a job again when its node is lost
  add_machine_inputs(job, run.graph.builds[run.graph.owners[index]]);

  const auto cores = static_cast<unsigned>(
      parse_number(variable("SLURM_CPUS_PER_TASK").value_or("1")).value_or(1));
  job.spec["budget"] = std::to_string(cores);
  Observer observer(run);
  engine::Hooks hooks = hooks_for(run, observer);
  hooks.changed = [&](std::size_t) {
    if (!run.outcomes[index].over()) slurm.write_outcome_of(index);
  };
  engine::RunOptions options = options_for(run, cores);
  options.wanted = [&](std::size_t other) { return other == index; };
  engine::run_graph(run.graph.jobs, run.outcomes, options, hooks);
  check_interrupt();  // why it was stopped is for Slurm to say

  for (std::size_t build = 0; build < run.graph.builds.size() && !run.store.empty(); ++build) {
    const auto own = run.graph.jobs_of[build].find(job.step);
    const bool last = run.is_over(build) || !run.outcomes[index].succeeded();
    if (own != run.graph.jobs_of[build].end() && own->second == index && last)
      SharedStore(run.store).put_build(run, build);
  }
  slurm.write_outcome_of(index);
  try {
    if (!slurm.all_submitted()) slurm.advance();
  } catch (const Error& error) {
    log_line(fmt::format("warning: this node cannot submit jobs, so `felloe status` must: {}",
                         error.what()));
  }
  return run.outcomes[index].succeeded() ? ExitCode::success : ExitCode::failure;
}

}  // namespace felloe::pipeline
