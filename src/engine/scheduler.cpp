#include "engine/scheduler.hpp"

#include <algorithm>
#include <list>
#include <set>

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/uninterrupted.hpp"

namespace felloe::engine {

namespace {

// A job that is asked to stop has a container and a work folder to remove.
constexpr double grace_seconds = 20;
constexpr int longest_pause_ms = 20;

enum class Appetite { one_core, reserved, shared };

struct Running {
  std::size_t index = 0;
  std::unique_ptr<RunningJob> job;
  double began = 0;
  std::optional<double> asked_to_stop;
  bool timed_out = false;
};

class Scheduler {
 public:
  Scheduler(const std::vector<Job>& jobs, std::vector<Outcome>& outcomes, const RunOptions& options,
            const Hooks& hooks, Launcher& launcher)
      : jobs_(jobs),
        outcomes_(outcomes),
        options_(options),
        hooks_(hooks),
        launcher_(launcher),
        history_(options.project, hooks.name_input) {}

  void find_kept_results() {
    ready_jobs();
    for (Outcome& outcome : outcomes_) {
      if (!outcome.over()) outcome = {};
    }
  }

  void run() {
    for (int pause = 1;; pause = std::min(pause + 1, longest_pause_ms)) {
      stopping_ = stopping_ || interrupted();
      if (reap() || running_.empty() || find_early_job()) {
        pause = 0;
        if (!stopping_) start(ready_jobs());
        if (running_.empty() && (stopping_ || !any_waiting())) break;
      }
      if (hooks_.tick) hooks_.tick();
      launcher_.pause(std::chrono::milliseconds(pause));
    }
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
      if (waits(i)) end(i, State::cancelled);
    }
  }

 private:
  bool is_wanted(std::size_t i) const { return !options_.wanted || options_.wanted(i); }
  bool waits(std::size_t i) const { return outcomes_[i].state == State::waiting && is_wanted(i); }

  bool any_waiting() const {
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
      if (waits(i)) return true;
    }
    return false;
  }

  // A job that is not wanted will never get an outcome here, so nothing waits for it.
  bool are_over(const std::vector<std::size_t>& indexes) const {
    return std::ranges::all_of(indexes,
                               [&](std::size_t i) { return outcomes_[i].over() || !is_wanted(i); });
  }

  // Whether there is a new one.
  bool find_early_job() {
    const std::size_t before = early_.size();
    for (std::size_t i = 0; i < jobs_.size() && hooks_.may_start_early; ++i) {
      if (waits(i) && !early_.contains(i) && !are_over(jobs_[i].after) && hooks_.may_start_early(i))
        early_.insert(i);
    }
    return early_.size() != before;
  }

  std::optional<std::size_t> substitute_for(std::size_t index) const {
    return hooks_.substitute ? hooks_.substitute(index) : std::nullopt;
  }

  Inputs inputs_of(std::size_t index) const {
    const Job& job = jobs_[index];
    Inputs inputs{options_.program, job.step, job.spec};
    for (const std::size_t need : job.needs) {
      const std::size_t provider = substitute_for(need).value_or(need);
      inputs.needs[name_of(jobs_[need].step)] = outcomes_[provider].result.output;
    }
    return inputs;
  }

  // Ends each job that need not run or cannot, and returns those that can start.
  std::vector<std::size_t> ready_jobs() {
    const auto succeeded = [&](std::size_t i) { return outcomes_[i].succeeded(); };

    std::vector<std::size_t> ready;
    for (std::size_t i = 0; i < jobs_.size() && !interrupted(); ++i) {
      if (!waits(i)) continue;
      const std::vector<std::size_t> prerequisites = jobs_[i].prerequisites();
      if (!are_over(prerequisites)) continue;
      if (!std::ranges::all_of(prerequisites, succeeded)) {
        end(i, State::blocked);
      } else if (are_over(jobs_[i].after) || early_.contains(i)) {
        if (reuse_result(i)) {
          end(i, State::cached);
        } else {
          ready.push_back(i);
        }
      }
    }
    return ready;
  }

  // Gives the job a result without running it, where that can be done.
  bool reuse_result(std::size_t index) {
    Outcome& outcome = outcomes_[index];
    const bool first_look = outcome.key.empty();
    if (first_look) outcome.key = inputs_of(index).key();

    std::optional<std::size_t> other = substitute_for(index);
    if (succeeded_by_key_.contains(outcome.key)) other = succeeded_by_key_.at(outcome.key);
    if (other) {
      outcome.result = outcomes_[*other].result;
      outcome.reasons = {fmt::format("the result of {} serves", jobs_[*other].name)};
      return true;
    }
    return first_look && reuse_kept_result(index);
  }

  bool reuse_kept_result(std::size_t index) {
    const Job& job = jobs_[index];
    Outcome& outcome = outcomes_[index];
    std::string must_run = job.must_run;
    if (options_.rebuild) must_run = "--rebuild";
    if (job.always) must_run = "it checks the machine on every run";
    if (!must_run.empty()) {
      outcome.reasons = {must_run};
      return false;
    }
    if (auto kept = find_result(outcome.key, hooks_.observe, outcome.reasons)) {
      outcome.result = std::move(*kept);
      outcome.reasons = {"its inputs are unchanged"};
      return true;
    }
    if (outcome.reasons.empty()) outcome.reasons = history_.changes(job.name, inputs_of(index));
    return false;
  }

  // Leaves out each job that has the key or the exclusive group of a running or an earlier one.
  std::vector<std::size_t> without_conflicts(const std::vector<std::size_t>& ready) const {
    std::set<std::string> keys;
    std::set<std::string> groups;
    const auto claim = [&](std::size_t i) {
      if (keys.contains(outcomes_[i].key) || groups.contains(jobs_[i].exclusive)) return false;
      keys.insert(outcomes_[i].key);
      if (!jobs_[i].exclusive.empty()) groups.insert(jobs_[i].exclusive);
      return true;
    };
    for (const Running& running : running_) claim(running.index);

    std::vector<std::size_t> startable;
    for (const std::size_t index : ready) {
      if (claim(index)) startable.push_back(index);
    }
    return startable;
  }

  Appetite appetite_of(std::size_t index) const {
    if (!jobs_[index].parallel) return Appetite::one_core;
    return hooks_.shares_cores && hooks_.shares_cores(index) ? Appetite::shared
                                                             : Appetite::reserved;
  }

  unsigned cores_reserved(Appetite appetite) const {
    unsigned cores = 0;
    for (const Running& running : running_) {
      if (appetite_of(running.index) != appetite) continue;
      cores += appetite == Appetite::reserved ? outcomes_[running.index].cores : 1;
    }
    return cores;
  }

  // Jobs that use one core come first, since they finish wheels. Parallel jobs divide what the
  // running parallel ones leave, so that a short job cannot hold a long one to a single core.
  void start(std::vector<std::size_t> ready) {
    if (hooks_.should_wait) std::erase_if(ready, hooks_.should_wait);
    std::stable_partition(ready.begin(), ready.end(),
                          [&](std::size_t i) { return !jobs_[i].parallel; });
    const std::vector<std::size_t> startable = without_conflicts(ready);
    for (std::size_t n = 0; n < startable.size() && !stopping_; ++n) {
      const unsigned reserved = cores_reserved(Appetite::reserved);
      const unsigned sharing = cores_reserved(Appetite::shared);
      if (reserved + sharing + cores_reserved(Appetite::one_core) >= options_.cores) return;
      const unsigned sharers = sharing + static_cast<unsigned>(startable.size() - n);
      const unsigned share = (options_.cores - reserved + sharers - 1) / sharers;
      launch(startable[n], jobs_[startable[n]].parallel ? share : 1);
    }
  }

  void launch(std::size_t index, unsigned cores) {
    const Job& job = jobs_[index];
    Outcome& outcome = outcomes_[index];
    const bool is_retry = outcome.attempts > 0;
    if (!is_retry) outcome.started = launcher_.now();
    ++outcome.attempts;
    outcome.cores = cores;
    Task task{.step = job.step,
              .spec = job.spec,
              .placement = job.placement,
              .needs = inputs_of(index).needs,
              .attempt = {outcome.key, cores, options_.cores, options_.rebuild, is_retry}};
    try {
      if (hooks_.prepare) hooks_.prepare(index, task.placement);
      running_.push_back({index, launcher_.launch(index, job, std::move(task)), launcher_.now()});
    } catch (const Error& error) {
      outcome.error = error.what();
      outcome.hint = error.hint();
      end(index, interrupted() ? State::cancelled : State::failed);
      return;
    }
    outcome.state = State::running;
    if (hooks_.changed) hooks_.changed(index);
  }

  // Whether any job ended.
  bool reap() {
    const Uninterrupted to_the_end;
    const std::size_t before = running_.size();
    for (auto running = running_.begin(); running != running_.end();) {
      // The result of a job that this one goes after may yet take the place of its own.
      const bool may_end = stopping_ || are_over(jobs_[running->index].after);
      if (const auto answer = may_end ? running->job->poll() : std::nullopt) {
        conclude(*running, *answer);
        running = running_.erase(running);
      } else {
        enforce_limits(*running);
        ++running;
      }
    }
    return running_.size() != before;
  }

  void enforce_limits(Running& running) const {
    const double now = launcher_.now();
    const double limit = jobs_[running.index].timeout;
    if (running.asked_to_stop) {
      if (now > *running.asked_to_stop + grace_seconds) running.job->kill();
    } else if (stopping_ || (limit != 0 && now > running.began + limit)) {
      running.timed_out = !stopping_;
      running.asked_to_stop = now;
      running.job->ask_to_stop();
    }
  }

  void conclude(const Running& running, const Outcome& answer) {
    const Job& job = jobs_[running.index];
    Outcome& outcome = outcomes_[running.index];
    outcome.result = answer.result;
    outcome.error = answer.error;
    outcome.hint = answer.hint;
    if (running.timed_out) {
      outcome.error = "timed out after " + format_duration(job.timeout);
      outcome.hint = "the recipe's timeout keys allow more time";
    } else if (answer.state == State::done) {
      if (!job.always) keep_result(outcome.key, outcome.result);
      end(running.index, State::done);
      return;
    } else if (stopping_) {
      end(running.index, State::cancelled);
      return;
    } else if (early_.contains(running.index) && reuse_result(running.index)) {
      outcome.error = outcome.hint = "";
      end(running.index, State::cached);
      return;
    }

    forget_result(outcome.key);  // an earlier success is no longer the truth
    if (outcome.attempts > options_.retries) {
      end(running.index, State::failed);
      return;
    }
    outcome.reasons = {"it failed: " + split_lines(outcome.error + "\n").front()};
    outcome.state = State::waiting;
  }

  void end(std::size_t index, State state) {
    Outcome& outcome = outcomes_[index];
    outcome.state = state;
    outcome.ended = launcher_.now();
    if (outcome.attempts == 0) outcome.started = outcome.ended;
    if (outcome.succeeded()) {
      succeeded_by_key_.emplace(outcome.key, index);
      history_.note(jobs_[index].name, inputs_of(index));
    }
    if (hooks_.changed) hooks_.changed(index);
    stopping_ = stopping_ || (outcome.state == State::failed && options_.fail_fast);
  }

  const std::vector<Job>& jobs_;
  std::vector<Outcome>& outcomes_;
  const RunOptions& options_;
  const Hooks& hooks_;
  Launcher& launcher_;
  History history_;
  std::list<Running> running_;
  std::map<std::string, std::size_t> succeeded_by_key_;
  std::set<std::size_t> early_;  // they need not wait for the jobs that they go after
  bool stopping_ = false;
};

}  // namespace

void run_graph(const std::vector<Job>& jobs, std::vector<Outcome>& outcomes,
               const RunOptions& options, const Hooks& hooks, Launcher& launcher) {
  outcomes.resize(jobs.size());
  Scheduler scheduler(jobs, outcomes, options, hooks, launcher);
  if (options.only_find_kept) {
    scheduler.find_kept_results();
  } else {
    scheduler.run();
  }
}

}  // namespace felloe::engine
