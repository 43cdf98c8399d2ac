#include "engine/slurm.hpp"

#include <algorithm>
#include <cmath>

#include "base/child.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/named_secrets.hpp"
#include "base/uninterrupted.hpp"
#include "store/cache.hpp"

namespace felloe::engine {
namespace {

// A job's own time limit comes first, and gives the better message.
constexpr double spare_seconds = 120;

bool is_final(const std::string& state) {
  return has(split_words("BOOT_FAIL CANCELLED COMPLETED DEADLINE FAILED NODE_FAIL OUT_OF_MEMORY "
                         "PREEMPTED TIMEOUT"),
             state);
}

// A job that submits another must not hand its own allocation on.
Variables submit_variables() {
  Variables variables = current_variables();
  const bool in_job = variables.contains("SLURM_JOB_ID");
  std::erase_if(variables, [&](const auto& item) {
    return item.first != "SLURM_CONF" && (item.first.starts_with("SLURM_") ||
                                          (in_job && item.first.ends_with("_VISIBLE_DEVICES")));
  });
  variables["FELLOE_CACHE_DIR"] = cache_root();
  return variables;
}

}  // namespace

SlurmRun::SlurmRun(const std::vector<Job>& jobs, std::vector<Outcome>& outcomes, Options options)
    : jobs_(jobs), outcomes_(outcomes), options_(std::move(options)) {}

fs::path SlurmRun::file_of(std::size_t index, std::string_view kind) const {
  return options_.folder / "slurm" / fmt::format("{}.{}", index, kind);
}

std::string SlurmRun::id_of(std::size_t index) const {
  return fs::exists(file_of(index, "id")) ? read_file(file_of(index, "id")) : "";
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
    if (is_open(i) && !id_of(i).empty()) return true;
  }
  return false;
}

bool SlurmRun::all_submitted() const {
  for (std::size_t i = jobs_.size(); i-- > 0;) {
    if (is_open(i) && id_of(i).empty()) return false;
  }
  return true;
}

bool SlurmRun::all_over() const {
  for (std::size_t i = 0; i < jobs_.size(); ++i) {
    if (is_open(i)) return false;
  }
  return true;
}

void SlurmRun::check(std::size_t index, const std::map<std::string, Queued>& queue) {
  const std::string id = id_of(index);
  const std::vector<std::size_t> prerequisites = jobs_[index].prerequisites();
  const auto lost = [&](std::size_t need) {
    return outcomes_[need].over() && !outcomes_[need].succeeded();
  };
  const Queued queued =
      queue.contains(id) ? queue.at(id) : Queued{"FAILED", "it is no longer known"};
  if (std::ranges::any_of(prerequisites, lost)) {
    end(index, State::blocked);
  } else if (id.empty() || queued.state == "COMPLETED") {
    return;  // a network file system may be slow to show what a job wrote
  } else if (queued.state == "CANCELLED" &&
             !std::ranges::all_of(prerequisites,
                                  [&](std::size_t need) { return outcomes_[need].over(); })) {
    end(index, State::cancelled);
  } else if (is_final(queued.state)) {
    end(index, State::failed,
        fmt::format("Slurm job {} ended as {} ({})", id, queued.state, queued.reason),
        "the nodes must see the cache folder; running again repeats only the unfinished jobs");
  } else if (has({"PartitionTimeLimit", "PartitionConfig", "PartitionNodeLimit", "BadConstraints"},
                 queued.reason)) {
    end(index, State::failed, fmt::format("Slurm job {} can never start: {}", id, queued.reason),
        "see the recipe's [slurm] and timeout keys");
  } else {
    return;
  }
  if (!is_final(queued.state)) run_to_the_end({{"scancel", id}});
}

// False where the queue is full.
bool SlurmRun::submit(std::size_t index) {
  const Job& job = jobs_[index];
  const fs::path log = log_of(options_.folder, job);
  fs::create_directories(log.parent_path());
  Command step{options_.command};
  step.arguments.push_back(std::to_string(index));
  Command command{{"sbatch", "--parsable", "--job-name=felloe-" + replace_all(job.name, " ", "-"),
                   "--output=" + replace_all(log.string(), "%", "%%"), "--open-mode=append",
                   "--chdir=" + options_.folder.string(), "--export=ALL", "--nodes=1", "--ntasks=1",
                   "--kill-on-invalid-dep=yes"},
                  submit_variables()};
  pass_secrets_on(*command.variables);
  if (job.timeout != 0)
    command.arguments.push_back(
        fmt::format("--time={}", std::ceil((job.timeout + spare_seconds) / 60)));
  Strings conditions;
  for (const auto& [kind, others] :
       {std::pair{"afterok", job.prerequisites()}, {"afterany", job.after}}) {
    for (const std::size_t other : others) {
      if (is_open(other)) conditions.push_back(fmt::format("{}:{}", kind, id_of(other)));
    }
  }
  if (!conditions.empty()) command.arguments.push_back("--dependency=" + join(conditions, ","));
  extend(command.arguments, job.batch_arguments);
  command.arguments.push_back("--wrap=exec " + step.display());

  std::string id;
  std::string diagnostics;
  // At the cluster's own limit sbatch says so, and then waits for minutes.
  const auto is_full = [&] {
    return contains(diagnostics, "MaxSubmit") || contains(diagnostics, "submit limit") ||
           contains(diagnostics, "temporarily unable") || contains(diagnostics, "queue full");
  };
  try {
    const Exit exit = run_process(
        command, [&](std::string_view text) { id += text; },
        [&](std::string_view text) {
          diagnostics += text;
          if (is_full()) fail("the queue is full");
        });
    if (exit.ok()) {
      write_file(file_of(index, "id"), trim(id.substr(0, id.find(';'))));
    } else {
      end(index, State::failed, "Slurm refuses the job: " + std::string(trim(diagnostics)),
          "see the recipe's [slurm] keys");
    }
  } catch (const Error&) {
    if (!is_full()) throw;
  }
  return !is_full();
}

void SlurmRun::advance() {
  const FileLock alone = FileLock::acquire(options_.folder / "slurm/lock");
  std::map<std::string, Queued> queue;
  for (const std::string& line : split_lines(
           capture({{"squeue", "--me", "--all", "--states=all", "--noheader", "--format=%i %T %r"},
                    submit_variables()}))) {
    const Strings fields = split_words(line);
    if (fields.size() >= 3) queue[fields[0]] = {fields[1], fields[2]};
  }
  // The queue is read first, so that each job that has left it has written its outcome.
  read_outcomes();
  for (std::size_t i = 0; i < jobs_.size(); ++i) {
    if (is_open(i)) check(i, queue);
    if (outcomes_[i].state == State::blocked) queue.erase(id_of(i));
  }
  const auto held = static_cast<std::size_t>(
      std::ranges::count_if(queue, [](const auto& item) { return !is_final(item.second.state); }));
  std::size_t added = 0;
  for (std::size_t i = 0;
       i < jobs_.size() && (options_.max_jobs == 0 || held + added < options_.max_jobs); ++i) {
    if (!is_open(i) || !id_of(i).empty()) continue;
    check(i, queue);  // Slurm may just have refused a job that it needs
    if (is_open(i) && !submit(i)) break;
    ++added;
  }
}

void SlurmRun::cancel() {
  const Uninterrupted to_the_end;
  read_outcomes();
  // The jobs are marked before Slurm is told, so that none of them submits another.
  std::vector<std::size_t> open;
  for (std::size_t i = 0; i < jobs_.size(); ++i) {
    if (is_open(i)) end(open.emplace_back(i), State::cancelled);
  }
  Command command{{"scancel"}};
  for (const std::size_t index : open) {
    if (const std::string id = id_of(index); !id.empty()) command.arguments.push_back(id);
  }
  if (command.arguments.size() > 1) run_to_the_end(command);
}

}  // namespace felloe::engine
