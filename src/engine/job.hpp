// Jobs, as data. A job is a function of its inputs, so its result can be kept and found again by
// their hash. The engine knows nothing of what jobs do: their specs and outputs are opaque JSON.
#pragma once

#include "base/fields.hpp"
#include "model/step.hpp"

namespace felloe::engine {

struct Job {
  std::string name;  // unique in its graph
  Step step = Step::environment;
  Json spec;       // what to do; with the outputs of `needs` it makes the key
  Json placement;  // where things lie on this machine, which cannot change the result

  // These name earlier jobs.
  std::vector<std::size_t> needs;  // they must succeed, and this job reads their outputs
  std::vector<std::size_t> gates;  // they must succeed, but this job reads nothing of them
  std::vector<std::size_t> after;  // they must merely have ended

  std::string exclusive;    // jobs that share one never run together
  double timeout = 0;       // seconds; 0 for none
  bool parallel = false;    // it can use many cores
  bool always = false;      // it looks at the machine, so its result is never kept
  std::string must_run;     // if set, why no kept result may serve this time
  Strings batch_arguments;  // what it asks of Slurm
  std::string stage;        // tells apart a build's jobs of one step; empty for the first

  // The needs, then the gates.
  std::vector<std::size_t> prerequisites() const;
};
FELLOE_FIELDS(Job, name, step, spec, placement, needs, gates, after, exclusive, timeout, parallel,
              always, must_run, batch_arguments, stage)

// An input that showed only while the job ran. Its result holds while the digest stays the same.
struct Observation {
  enum class Kind {
    path,           // the subject is a file or folder of this machine
    pins,           // the subject is a request for package versions
    recipe_folder,  // the subject is that folder, whose content counts
    checkout,       // the subject is the recipe's folder, whose location counts
    indexes,        // the user's settings of where Python packages come from
    constraints,    // those that the user's settings put on their versions
  };

  Kind kind = Kind::path;
  std::string subject;
  std::string digest;

  auto operator<=>(const Observation&) const = default;
};
constexpr auto names_of(Observation::Kind) {
  return enum_names("path", "pins", "recipe_folder", "checkout", "indexes", "constraints");
}
FELLOE_FIELDS(Observation, kind, subject, digest)

struct Result {
  Json output;    // an input of the jobs that need this one
  Strings trees;  // the stored folders that the output names; without them it is of no use
  std::vector<Observation> observed;
  Json facts;  // about how the job went; they are in no key
  Strings warnings;
  // Why the result holds for this run alone, such as an input that changed under the job.
  Strings not_reusable;
};
FELLOE_FIELDS(Result, output, trees, observed, facts, warnings, not_reusable)

enum class State { waiting, running, done, cached, failed, blocked, cancelled };
constexpr auto names_of(State) {
  return enum_names("waiting", "running", "done", "cached", "failed", "blocked", "cancelled");
}

struct Outcome {
  State state = State::waiting;
  std::string key;
  Result result;
  Strings reasons;  // why it ran, or why it did not have to
  std::string error, hint;
  double started = 0, ended = 0;  // seconds since 1970
  unsigned cores = 0;
  unsigned attempts = 0;

  bool succeeded() const { return state == State::done || state == State::cached; }
  bool over() const { return state != State::waiting && state != State::running; }
  double seconds() const { return ended - started; }
};
FELLOE_FIELDS(Outcome, state, key, result, reasons, error, hint, started, ended, cores, attempts)

// One attempt at a job.
struct Attempt {
  std::string key;
  unsigned cores = 1;
  unsigned all_cores = 1;  // that the whole run may use
  bool afresh = false;     // it may reuse nothing of its own earlier runs
  bool retry = false;      // nor trust any cache
};
FELLOE_FIELDS(Attempt, key, cores, all_cores, afresh, retry)

// What the process that runs a job is given.
struct Task {
  Step step = Step::environment;
  Json spec;
  Json placement;
  Json needs = Json::object();  // the output of each job that it needs, by that job's step
  Attempt attempt;
  fs::path answer;  // where it writes an Outcome with its result or error
};
FELLOE_FIELDS(Task, step, spec, placement, needs, attempt, answer)

// The file has references in place of secrets, and so has the task that is read from it.
void write_task(const fs::path& file, const Task& task);
Task read_task(const fs::path& file);

void write_outcome(const fs::path& file, const Outcome& outcome);
// Nothing where the file is missing or damaged.
std::optional<Outcome> read_outcome(const fs::path& file);

fs::path log_of(const fs::path& run_folder, const Job& job);
double seconds_now();

}  // namespace felloe::engine
