#include "run/slurm_executor.hpp"

#include <algorithm>
#include <thread>

#include "base/interrupt.hpp"
#include "base/log.hpp"
#include "engine/slurm.hpp"
#include "jobs/test_job.hpp"
#include "report/progress.hpp"
#include "run/inputs.hpp"
#include "run/shared_store.hpp"
#include "store/cache.hpp"
#include "store/own_program.hpp"

namespace felloe::run {

namespace {

using engine::State;

// The nodes run a copy in the run's folder: they may not see the user's, which may also change.
engine::SlurmRun open_slurm(Run& run) {
  return {run.graph.jobs,
          run.outcomes,
          {run.folder,
           {run.folder / "felloe", "run-slurm-job", run.folder},
           run.settings.most_slurm_jobs,
           [&run](std::size_t job) { return run.wanted(job); }}};
}

void sleep_briefly() {
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
}

bool depends_on_hardware(const engine::Job& job) {
  if (job.step != Step::test) return false;
  const auto spec = job.spec.get<jobs::TestJob::Spec>();
  return spec.test.needs || spec.setup.settings.code.cpu_level;
}

// Asks Slurm less often as the run gets older. The jobs' own files are read every time.
class SlurmPoller {
 public:
  explicit SlurmPoller(engine::SlurmRun& slurm) : slurm_(slurm) {}

  void poll() {
    const double now = engine::seconds_now();
    if (next_question_ && now < *next_question_) {
      slurm_.read_outcomes();
      return;
    }
    try {
      slurm_.advance();
    } catch (const Error& error) {
      // Once Slurm has answered, a failure is most likely its controller restarting.
      if (!interrupted() && !next_question_) throw;
      if (!interrupted()) log_line(fmt::format("warning: {}", error.what()));
    }
    next_question_ = now + std::clamp((now - began_) / 20, 1.0, 30.0);
  }

 private:
  engine::SlurmRun& slurm_;
  double began_ = engine::seconds_now();
  std::optional<double> next_question_;
};

// Jobs would otherwise go on after the command that submitted them has failed.
class CancelOnError {
 public:
  CancelOnError(engine::SlurmRun& slurm, bool owned) : slurm_(slurm), owned_(owned) {}
  CancelOnError(const CancelOnError&) = delete;
  CancelOnError& operator=(const CancelOnError&) = delete;
  ~CancelOnError() {
    if (!owned_ || std::uncaught_exceptions() == 0) return;
    try {
      slurm_.cancel();
    } catch (const std::exception& error) {
      log_line(fmt::format("warning: the run's jobs were not cancelled: {}", error.what()));
    }
  }

 private:
  engine::SlurmRun& slurm_;
  bool owned_;
};

// A network file system may be slow to show what the jobs before this one wrote.
void wait_for_earlier_outcomes(const Run& run, engine::SlurmRun& slurm, const engine::Job& job) {
  constexpr int most_tries = 500;
  const auto are_over = [&](const std::vector<std::size_t>& others) {
    return std::ranges::all_of(others, [&](std::size_t i) { return run.outcomes[i].over(); });
  };
  slurm.read_outcomes();
  for (int tries = 0; tries < most_tries && !are_over(job.prerequisites()); ++tries) {
    sleep_briefly();
    slurm.read_outcomes();
  }
}

// A build goes to the store with its last job, or with the one that fails.
void share_ended_builds(const Run& run, std::size_t index) {
  if (run.settings.store.empty()) return;
  for (std::size_t build = 0; build < run.builds.size(); ++build) {
    const bool has_job = std::ranges::count(run.graph.jobs_of[build], index) != 0;
    if (has_job && (run.is_over(build) || !run.outcomes[index].succeeded()))
      SharedStore(run.settings.store).put_build(run, build);
  }
}

}  // namespace

void prepare_for_slurm(Run& run) {
  if (!find_program("sbatch")) {
    throw Error("there is no sbatch on PATH", "run on a login node of the cluster",
                ExitCode::usage);
  }
  run.settings.on_slurm = true;
  // That this machine cannot run a test says nothing of the nodes, so its kept result is ignored.
  const auto wanted = [&](std::size_t job) {
    return run.wanted(job) && !depends_on_hardware(run.graph.jobs[job]);
  };
  schedule(run, {.wanted = wanted, .only_find_kept = true});
  copy_file_atomically(store::own_program().file, run.folder / "felloe", 0755);
  save_state(run);
}

void follow_slurm(Run& run, const Execution& execution, Follow follow, bool owned) {
  engine::SlurmRun slurm = open_slurm(run);
  report::Progress progress(run.graph.jobs, run.outcomes,
                            {run.folder, execution.explain, execution.show_logs});
  if (!owned) slurm.read_outcomes();
  std::vector<State> shown;
  for (const engine::Outcome& outcome : run.outcomes) shown.push_back(outcome.state);
  const auto show_changes = [&] {
    for (std::size_t job = 0; job < shown.size(); ++job) {
      if (shown[job] != run.outcomes[job].state) progress.changed(job);
      shown[job] = run.outcomes[job].state;
    }
    if (execution.changed) execution.changed();
    progress.tick();
  };

  const CancelOnError guard(slurm, owned);
  for (SlurmPoller poller(slurm); !slurm.all_over(); sleep_briefly()) {
    poller.poll();
    const bool stops = interrupted();
    const bool any_failed =
        std::ranges::count(run.outcomes, State::failed, &engine::Outcome::state) != 0;
    if (owned && (stops || (execution.fail_fast && any_failed))) slurm.cancel();
    show_changes();
    // Once a job is queued, and the queue has room for another, each job submits the next ones.
    const bool goes_on_alone = slurm.all_submitted() || slurm.holds_jobs_back() ||
                               (slurm.any_submitted() && run.settings.most_slurm_jobs > 1);
    if (stops || follow == Follow::look || (follow == Follow::until_submitted && goes_on_alone))
      return;
  }
  show_changes();
}

void cancel_slurm(Run& run) {
  open_slurm(run).cancel();
}

ExitCode run_slurm_job(const fs::path& run_folder, std::size_t index) {
  Run run = load_state(run_folder);
  const FileLock in_use = FileLock::acquire(entry_lock_path(run_folder), FileLock::Mode::shared);
  engine::SlurmRun slurm = open_slurm(run);
  engine::Job& job = run.graph.jobs.at(index);
  wait_for_earlier_outcomes(run, slurm, job);
  if (run.outcomes[index].state == State::cancelled) return ExitCode::interrupted;

  run.outcomes[index] = {};  // Slurm starts a job again when its node is lost
  add_machine_inputs(job);
  const auto cores = static_cast<unsigned>(
      parse_number(variable("SLURM_CPUS_PER_TASK").value_or("1")).value_or(1));
  const auto note_start = [&](std::size_t) {
    if (!run.outcomes[index].over()) slurm.write_outcome_of(index);
  };
  schedule(run, {.cores = cores, .wanted = [&](std::size_t other) { return other == index; }},
           {.changed = note_start});
  check_interrupt();  // no outcome is written, since only Slurm knows why it stopped the job

  share_ended_builds(run, index);
  slurm.write_outcome_of(index);
  try {
    if (!slurm.all_submitted()) slurm.advance();
  } catch (const Error& error) {
    log_line(fmt::format("warning: this node cannot submit jobs, so `felloe status` must: {}",
                         error.what()));
  }
  return run.outcomes[index].succeeded() ? ExitCode::success : ExitCode::failure;
}

}  // namespace felloe::run
