#include <thread>

#include "base/child.hpp"
#include "base/file.hpp"
#include "base/named_secrets.hpp"
#include "engine/launcher.hpp"

namespace felloe::engine {

namespace {

class JobProcess : public RunningJob {
 public:
  JobProcess(const Command& command, const fs::path& log, fs::path answer)
      : child_(command, log), answer_(std::move(answer)) {}

  std::optional<Outcome> poll() override {
    const auto exit = child_.poll();
    if (!exit) return std::nullopt;
    if (auto answer = read_outcome(answer_)) return answer;
    return Outcome{.state = State::failed, .error = "the job " + exit->describe()};
  }

  void ask_to_stop() override { child_.ask_to_stop(); }
  void kill() override { child_.kill(); }

 private:
  Child child_;
  fs::path answer_;
};

class ProcessLauncher : public Launcher {
 public:
  ProcessLauncher(Strings command, fs::path folder)
      : command_(std::move(command)), folder_(std::move(folder)) {}

  std::unique_ptr<RunningJob> launch(std::size_t index, const Job& job, Task task) override {
    const fs::path file = folder_ / "tasks" / fmt::format("{}.task.json", index);
    task.answer = folder_ / "tasks" / fmt::format("{}.answer.json", index);
    remove_tree(task.answer);
    write_task(file, task);
    Command command{command_, current_variables()};
    pass_secrets_on(*command.variables);
    command.arguments.push_back(file.string());
    return std::make_unique<JobProcess>(command, log_of(folder_, job), task.answer);
  }

  double now() const override { return seconds_now(); }
  void pause(std::chrono::milliseconds duration) override { std::this_thread::sleep_for(duration); }

 private:
  Strings command_;
  fs::path folder_;
};

}  // namespace

std::unique_ptr<Launcher> process_launcher(Strings command, fs::path folder) {
  return std::make_unique<ProcessLauncher>(std::move(command), std::move(folder));
}

}  // namespace felloe::engine
