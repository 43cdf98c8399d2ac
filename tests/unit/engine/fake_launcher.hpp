// Runs no process. Each job follows a script, on a clock that only the scheduler's pauses advance.
#pragma once

#include <algorithm>

#include "base/error.hpp"
#include "engine/launcher.hpp"

namespace felloe::engine {

struct Script {
  double seconds = 1;
  unsigned failures = 0;  // how many attempts fail before one succeeds
  Result result;
  bool ignores_stop = false;
  bool cannot_start = false;
};

class FakeLauncher : public Launcher {
 public:
  struct Launch {
    std::string name;
    Task task;
    double started = 0;
    double ended = 0;
    bool killed = false;
  };

  std::map<std::string, Script> scripts;  // by the job's name
  std::vector<Launch> launches;

  std::unique_ptr<RunningJob> launch(std::size_t /*index*/, const Job& job, Task task) override {
    Script& script = scripts[job.name];
    if (script.cannot_start) throw Error("there is no room", "make some");
    const bool fails = script.failures > 0;
    if (fails) --script.failures;
    launches.push_back({job.name, std::move(task), now_});
    return std::make_unique<FakeJob>(*this, script, fails);
  }

  double now() const override { return now_; }
  void pause(std::chrono::milliseconds /*duration*/) override { now_ += 0.25; }

  Strings names() const {
    Strings all;
    for (const Launch& each : launches) all.push_back(each.name);
    return all;
  }

  // The first launch of that job.
  const Launch& of(const std::string& name) const {
    const auto found = std::ranges::find(launches, name, &Launch::name);
    if (found == launches.end()) fail("{} was never launched", name);
    return *found;
  }

  bool overlap(const std::string& first, const std::string& second) const {
    return of(first).started < of(second).ended && of(second).started < of(first).ended;
  }

 private:
  class FakeJob : public RunningJob {
   public:
    FakeJob(FakeLauncher& launcher, Script script, bool fails)
        : launcher_(launcher),
          number_(launcher.launches.size() - 1),
          script_(std::move(script)),
          fails_(fails) {}

    std::optional<Outcome> poll() override {
      Launch& launch = launcher_.launches[number_];
      if (!stopped_ && launcher_.now() < launch.started + script_.seconds) return std::nullopt;
      launch.ended = launcher_.now();
      if (stopped_ || fails_) return Outcome{.state = State::failed, .error = "it broke\nbadly"};
      return Outcome{.state = State::done, .result = script_.result};
    }

    void ask_to_stop() override { stopped_ = !script_.ignores_stop; }

    void kill() override {
      stopped_ = true;
      launcher_.launches[number_].killed = true;
    }

   private:
    FakeLauncher& launcher_;
    std::size_t number_;
    Script script_;
    bool fails_;
    bool stopped_ = false;
  };

  double now_ = 1000;
};

}  // namespace felloe::engine
