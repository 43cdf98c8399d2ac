#include "engine/scheduler.hpp"

#include <algorithm>
#include <chrono>
#include <list>
#include <set>
#include <thread>

#include "base/child.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/interrupt.hpp"
#include "base/uninterrupted.hpp"

namespace felloe::engine {
namespace {

// A job that is asked to stop has a container and a work folder to remove.
constexpr double grace_seconds = 20;

struct Running {
  Running(std::size_t job, const Command& command, const fs::path& log)
      : index(job), child(command, log) {}

  std::size_t index;
  Child child;
  double began = seconds_now();
  double asked_to_stop = 0;
  bool timed_out = false;
};

class Scheduler {
 public:
  Scheduler(const std::vector<Job>& jobs, std::vector<Outcome>& outcomes, const RunOptions& options,
            const Hooks& hooks)
      : jobs_(jobs),
        outcomes_(outcomes),
        options_(options),
        hooks_(hooks),
        history_(options.project) {}

  void run() {
    if (options_.settle_only) {
      ready_jobs();
      for (Outcome& outcome : outcomes_) {
        if (!outcome.over()) outcome = {};
      }
      return;
    }
    for (int pause = 1;; pause = std::min(pause + 1, 20)) {
      stopping_ = stopping_ || interrupted();
      if (reap() || running_.empty()) {
        pause = 0;
        if (!stopping_) start(ready_jobs());
        if (running_.empty() && (stopping_ || !any_waiting())) break;
      }
      if (hooks_.tick) hooks_.tick();
      std::this_thread::sleep_for(std::chrono::milliseconds(pause));
    }
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
      if (waits(i)) end(i, State::cancelled);
    }
  }

 private:
  bool waits(std::size_t i) const {
    return outcomes_[i].state == State::waiting && (!options_.wanted || options_.wanted(i));
  }

  bool any_waiting() const {
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
      if (waits(i)) return true;
    }
    return false;
  }

  fs::path file_of(std::size_t index, std::string_view kind) const {
    return options_.folder / "tasks" / fmt::format("{}.{}.json", index, kind);
  }

  // Settles each job that need not run, and returns those that can.
  std::vector<std::size_t> ready_jobs() {
    std::vector<std::size_t> ready;
    // One that is not wanted will never get an outcome here.
    const auto over = [&](std::size_t other) {
      return outcomes_[other].over() || (options_.wanted && !options_.wanted(other));
    };
    for (std::size_t i = 0; i < jobs_.size() && !interrupted(); ++i) {
      const Job& job = jobs_[i];
      if (!waits(i) || !std::ranges::all_of(job.needs, over)) continue;
      if (!std::ranges::all_of(job.needs,
                               [&](std::size_t need) { return outcomes_[need].succeeded(); })) {
        end(i, State::blocked);
      } else if (std::ranges::all_of(job.after, over) && !settle(i)) {
        ready.push_back(i);
      }
    }
    return ready;
  }

  bool settle(std::size_t index) {
    const Job& job = jobs_[index];
    Outcome& outcome = outcomes_[index];
    const bool seen = !outcome.key.empty();
    if (!seen) outcome.key = key_of(job.step, all_inputs(jobs_, outcomes_, index));
    const auto twin = done_.find(outcome.key);
    const auto other = twin != done_.end()        ? twin->second
                       : !seen && hooks_.stand_in ? hooks_.stand_in(index)
                                                  : std::nullopt;
    if (other) {
      outcome.result = outcomes_[*other].result;
      outcome.reasons = {fmt::format("the result of {} serves", jobs_[*other].name)};
    } else if (seen) {
      return false;
    } else if (job.always || options_.rebuild) {
      outcome.reasons = {job.always ? "it checks the machine on every run" : "--rebuild"};
      return false;
    } else if (auto kept = find_result(outcome.key, hooks_.observe, outcome.reasons)) {
      outcome.result = std::move(*kept);
      outcome.reasons = {"its inputs are unchanged"};
    } else {
      if (outcome.reasons.empty())
        outcome.reasons = history_.changes(job.name, all_inputs(jobs_, outcomes_, index));
      return false;
    }
    end(index, State::cached);
    return true;
  }

  // Jobs that use one core come first, since they finish wheels. The others share what the
  // running ones of their kind leave, so that a short job cannot hold a long one to a single core.
  void start(std::vector<std::size_t> ready) {
    std::stable_partition(ready.begin(), ready.end(),
                          [&](std::size_t i) { return !jobs_[i].parallel; });
    std::set<std::string> taken;
    unsigned light = 0;
    unsigned heavy = 0;
    const auto claim = [&](std::size_t i) {
      if (taken.contains(outcomes_[i].key) || taken.contains(jobs_[i].exclusive)) return false;
      taken.insert(outcomes_[i].key);
      if (!jobs_[i].exclusive.empty()) taken.insert(jobs_[i].exclusive);
      return true;
    };
    for (const Running& running : running_) {
      claim(running.index);
      (jobs_[running.index].parallel ? heavy : light) += outcomes_[running.index].cores;
    }
    std::vector<std::size_t> free;
    std::ranges::copy_if(ready, std::back_inserter(free), [&](std::size_t i) { return claim(i); });
    for (std::size_t n = 0; n < free.size() && !stopping_; ++n) {
      const std::size_t index = free[n];
      if (light + heavy >= options_.cores) return;
      const auto left = static_cast<unsigned>(free.size() - n);
      const unsigned cores = jobs_[index].parallel ? (options_.cores - heavy + left - 1) / left : 1;
      (jobs_[index].parallel ? heavy : light) += cores;
      launch(index, cores);
    }
  }

  void launch(std::size_t index, unsigned cores) {
    const Job& job = jobs_[index];
    Outcome& outcome = outcomes_[index];
    if (outcome.attempts == 0) outcome.started = seconds_now();
    outcome.cores = cores;
    Task task{job.step,
              outcome.key,
              job.spec,
              {},
              cores,
              options_.rebuild,
              outcome.attempts++ > 0,
              file_of(index, "answer")};
    for (const std::size_t need : job.needs) task.needs[jobs_[need].step] = outcomes_[need].result;
    try {
      if (hooks_.prepare) hooks_.prepare(index, task.spec);
      remove_tree(task.answer);
      write_task(file_of(index, "task"), task);
      running_.emplace_back(index, Command{{own_executable(), "run-job", file_of(index, "task")}},
                            log_of(options_.folder, job));
    } catch (const Error& error) {
      outcome.error = error.what();
      outcome.hint = error.hint();
      return end(index, interrupted() ? State::cancelled : State::failed);
    }
    outcome.state = State::running;
    if (hooks_.changed) hooks_.changed(index);
  }

  // Whether any job ended.
  bool reap() {
    const std::size_t before = running_.size();
    for (auto running = running_.begin(); running != running_.end();) {
      if (const auto exit = running->child.poll()) {
        conclude(*running, *exit);
        running = running_.erase(running);
      } else {
        enforce_limits(*running++);
      }
    }
    return running_.size() != before;
  }

  void enforce_limits(Running& running) const {
    const double now = seconds_now();
    const double limit = jobs_[running.index].timeout;
    if (running.asked_to_stop != 0) {
      if (now > running.asked_to_stop + grace_seconds) running.child.kill();
    } else if (stopping_ || (limit != 0 && now > running.began + limit)) {
      running.timed_out = !stopping_;
      running.asked_to_stop = now;
      running.child.ask_to_stop();
    }
  }

  void conclude(const Running& running, const Exit& exit) {
    const Uninterrupted to_the_end;
    const Job& job = jobs_[running.index];
    Outcome& outcome = outcomes_[running.index];
    const Outcome answer = read_outcome(file_of(running.index, "answer"))
                               .value_or(Outcome{.error = "the job " + exit.describe()});
    outcome.result = answer.result;
    outcome.error =
        running.timed_out ? "timed out after " + format_duration(job.timeout) : answer.error;
    outcome.hint = running.timed_out ? "the recipe's timeout keys allow more time" : answer.hint;
    if (answer.state == State::done && !running.timed_out) {
      if (!job.always) keep_result(outcome.key, outcome.result);
      return end(running.index, State::done);
    }
    if (stopping_ && !running.timed_out) return end(running.index, State::cancelled);
    forget_result(outcome.key);  // an earlier success is no longer the truth
    if (outcome.attempts > options_.retries) return end(running.index, State::failed);
    outcome.reasons = {"it failed: " + split_lines(outcome.error + "\n").front()};
    outcome.state = State::waiting;
  }

  void end(std::size_t index, State state) {
    Outcome& outcome = outcomes_[index];
    outcome.state = state;
    outcome.ended = seconds_now();
    if (outcome.attempts == 0) outcome.started = outcome.ended;
    if (outcome.succeeded()) {
      done_.emplace(outcome.key, index);
      history_.note(jobs_[index].name, all_inputs(jobs_, outcomes_, index));
    }
    if (hooks_.changed) hooks_.changed(index);
    stopping_ = stopping_ || (outcome.state == State::failed && options_.fail_fast);
  }

  const std::vector<Job>& jobs_;
  std::vector<Outcome>& outcomes_;
  const RunOptions& options_;
  const Hooks& hooks_;
  History history_;
  std::list<Running> running_;
  std::map<std::string, std::optional<std::size_t>> done_;  // by key
  bool stopping_ = false;
};

}  // namespace

fs::path log_of(const fs::path& run_folder, const Job& job) {
  return run_folder / "logs" / (replace_all(job.name, " ", "-") + ".log");
}

void run_graph(const std::vector<Job>& jobs, std::vector<Outcome>& outcomes,
               const RunOptions& options, const Hooks& hooks) {
  outcomes.resize(jobs.size());
  Scheduler(jobs, outcomes, options, hooks).run();
}

}  // namespace felloe::engine
