#include "engine/slurm.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "base/uninterrupted.hpp"

namespace felloe::engine {
namespace {

constexpr const char* limits_hint =
    "the recipe's [slurm] keys say what a job asks for, and its timeout keys for how long; "
    "`sacctmgr show qos` and `sinfo` show the site's limits";

// A job's own time limit gives the better message, so Slurm's comes a little later. But sites cap
// jobs at whole hours, and a long limit must not end up just over such a cap.
double minutes_for(double timeout) {
  constexpr double hour = 3600;
  constexpr double spare_seconds = 120;
  return std::ceil(std::min(timeout + spare_seconds, std::ceil(timeout / hour) * hour) / 60);
}

}  // namespace

SlurmRun::SlurmRun(const std::vector<Job>& jobs, std::vector<Outcome>& outcomes, Options options)
    : jobs_(jobs), outcomes_(outcomes), options_(std::move(options)) {}

fs::path SlurmRun::file_of(std::size_t index, std::string_view kind) const {
  return options_.folder / "slurm" / fmt::format("{}.{}", index, kind);
}

slurm::JobId SlurmRun::id_of(std::size_t index) const {
  return slurm::JobId::parse(fs::exists(file_of(index, "id")) ? read_file(file_of(index, "id"))
                                                              : "");
}

void SlurmRun::read_outcomes() {
  for (std::size_t i = 0; i < jobs_.size(); ++i) {
    if (!is_open(i) || !fs::exists(file_of(i, "json"))) continue;
    if (auto outcome = read_outcome(file_of(i, "json"))) outcomes_[i] = std::move(*outcome);
  }
}

void SlurmRun::write_outcome_of(std::size_t index) const {
  write_outcome(file_of(index, "json"), outcomes_[index]);
}

void SlurmRun::end(std::size_t index, State state, const std::string& error,
                   const std::string& hint) {
  Outcome& outcome = outcomes_[index];
  outcome.ended = seconds_now();
  if (outcome.started == 0) outcome.started = outcome.ended;
  outcome.state = state;
  outcome.error = error;
  outcome.hint = hint;
  write_outcome_of(index);
}

bool SlurmRun::any_submitted() const {
  for (std::size_t i = 0; i < jobs_.size(); ++i) {
    if (is_open(i) && is_submitted(i)) return true;
  }
  return false;
}

bool SlurmRun::all_submitted() const {
  for (std::size_t i = jobs_.size(); i-- > 0;) {
    if (is_open(i) && !is_submitted(i)) return false;
  }
  return true;
}

bool SlurmRun::all_over() const {
  for (std::size_t i = 0; i < jobs_.size(); ++i) {
    if (is_open(i)) return false;
  }
  return true;
}

// Slurm's dependencies do not reach from one cluster to another, and which cluster a job gets may
// show only once it is submitted.
bool SlurmRun::is_held_back(std::size_t index) const {
  std::vector<std::size_t> earlier = jobs_[index].prerequisites();
  earlier.insert(earlier.end(), jobs_[index].after.begin(), jobs_[index].after.end());
  return std::ranges::any_of(earlier, [&](std::size_t other) {
    return is_open(other) && (!is_submitted(other) || !id_of(other).cluster.empty());
  });
}

bool SlurmRun::holds_jobs_back() const {
  for (std::size_t i = 0; i < jobs_.size(); ++i) {
    if (is_open(i) && !id_of(i).cluster.empty()) return true;
  }
  return false;
}

slurm::Queue SlurmRun::read_queues() const {
  std::set<std::string> clusters;
  for (std::size_t i = 0; i < jobs_.size(); ++i) {
    if (is_submitted(i)) clusters.insert(id_of(i).cluster);
  }
  if (clusters.empty()) clusters.insert("");
  slurm::Queue queue;
  for (const std::string& cluster : clusters) queue.merge(slurm::read_queue(cluster));
  return queue;
}

void SlurmRun::tell(std::size_t index, const std::string& news) {
  if (std::exchange(told_[index], news) != news)
    log_line(fmt::format("waiting {}: {}", jobs_[index].name, news));
}

// The other jobs would hold the user's allocation for a run that cannot pass.
void SlurmRun::give_up(std::size_t index, const std::string& error, const std::string& hint) {
  end(index, State::failed, error, hint);
  slurm::cancel({id_of(index)});
  cancel();
}

void SlurmRun::check(std::size_t index, const slurm::Queue& queue) {
  const slurm::JobId id = id_of(index);
  const std::vector<std::size_t> prerequisites = jobs_[index].prerequisites();
  const auto is_over = [&](std::size_t need) { return outcomes_[need].over(); };
  const auto lost = [&](std::size_t need) { return is_over(need) && !outcomes_[need].succeeded(); };
  if (std::ranges::any_of(prerequisites, lost)) {
    end(index, State::blocked);
    slurm::cancel({id});
    return;
  }
  if (!is_submitted(index)) return;

  const bool is_queued = queue.contains(id);
  const slurm::Status status =
      is_queued
          ? queue.at(id)
          : slurm::read_account(id).value_or(slurm::Status{"FAILED", "it is no longer known"});
  // A network file system may be slow to show what a job wrote.
  if (is_queued && status.state == "COMPLETED") return;
  if (status.state == "CANCELLED" && !std::ranges::all_of(prerequisites, is_over)) {
    end(index, State::cancelled);
  } else if (status.is_final() || !is_queued) {
    const bool hit_limit = status.state == "TIMEOUT" || status.state == "OUT_OF_MEMORY";
    end(index, State::failed,
        fmt::format("Slurm job {} ended as {} ({})", id.number, status.state, status.reason),
        hit_limit ? limits_hint
                  : "the nodes must see the cache folder; running again repeats only the "
                    "unfinished jobs");
    if (!is_queued) slurm::cancel({id});
  } else if (status.can_never_start()) {
    give_up(index, fmt::format("Slurm job {} can never start: {}", id.number, status.reason),
            limits_hint);
  } else if (status.state == "PENDING" && !has({"None", "Dependency"}, status.reason)) {
    tell(index, fmt::format("Slurm job {} is pending: {}", id.number, status.reason));
  }
}

Strings SlurmRun::options_for(std::size_t index) const {
  const Job& job = jobs_[index];
  const fs::path log = log_of(options_.folder, job);
  Strings options{"--job-name=felloe-" + replace_all(job.name, " ", "-"),
                  "--output=" + replace_all(log.string(), "%", "%%"),
                  "--open-mode=append",
                  "--chdir=" + options_.folder.string(),
                  "--export=ALL",
                  "--nodes=1",
                  "--ntasks=1",
                  "--kill-on-invalid-dep=yes"};
  if (job.timeout != 0) options.push_back(fmt::format("--time={}", minutes_for(job.timeout)));
  Strings conditions;
  for (const auto& [kind, others] :
       {std::pair{"afterok", job.prerequisites()}, {"afterany", job.after}}) {
    for (const std::size_t other : others) {
      if (is_open(other)) conditions.push_back(fmt::format("{}:{}", kind, id_of(other).number));
    }
  }
  if (!conditions.empty()) options.push_back("--dependency=" + join(conditions, ","));
  extend(options, job.batch_arguments);
  Command step{options_.command};
  step.arguments.push_back(std::to_string(index));
  options.push_back("--wrap=exec " + step.display());
  return options;
}

// False where the job was not taken. `queued` counts the user's jobs that have not ended.
bool SlurmRun::submit(std::size_t index, std::size_t queued) {
  using Answer = slurm::Submission::Result;
  fs::create_directories(log_of(options_.folder, jobs_[index]).parent_path());
  const slurm::Submission submission = slurm::submit(options_for(index));
  if (submission.result == Answer::accepted) {
    write_file(file_of(index, "id"), submission.id.text());
    return true;
  }
  // A user who may not even have one job will never have room.
  const bool may_get_room = submission.result == Answer::queue_full ||
                            (submission.result == Answer::own_limit_reached && queued != 0);
  if (may_get_room) {
    tell(index, "Slurm takes no more jobs for now: " + submission.message);
  } else {
    give_up(index, "Slurm refuses the job: " + submission.message, limits_hint);
  }
  return false;
}

void SlurmRun::advance() {
  const FileLock alone = FileLock::acquire(options_.folder / "slurm/lock");
  slurm::Queue queue = read_queues();
  // The queue is read first, so that each job that has left it has written its outcome.
  read_outcomes();
  for (std::size_t i = 0; i < jobs_.size(); ++i) {
    if (is_open(i)) check(i, queue);
    if (outcomes_[i].state == State::blocked) queue.erase(id_of(i));
  }
  auto queued = static_cast<std::size_t>(
      std::ranges::count_if(queue, [](const auto& item) { return !item.second.is_final(); }));
  for (std::size_t i = 0; i < jobs_.size(); ++i) {
    if (!is_open(i) || is_submitted(i) || is_held_back(i)) continue;
    if (options_.max_jobs != 0 && queued >= options_.max_jobs) {
      tell(i, "the queue holds as many jobs of yours as slurm.max-jobs allows");
      break;
    }
    if (!submit(i, queued)) break;
    ++queued;
  }
}

void SlurmRun::cancel() {
  const Uninterrupted to_the_end;
  read_outcomes();
  // The jobs are marked before Slurm is told, so that none of them submits another.
  std::vector<slurm::JobId> open;
  for (std::size_t i = 0; i < jobs_.size(); ++i) {
    if (!is_open(i)) continue;
    end(i, State::cancelled);
    open.push_back(id_of(i));
  }
  slurm::cancel(open);
}

}  // namespace felloe::engine
