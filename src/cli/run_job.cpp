// The commands that felloe runs itself with.
#include "base/console.hpp"
#include "base/named_secrets.hpp"
#include "cli/command.hpp"
#include "jobs/run_task.hpp"
#include "run/slurm_executor.hpp"

namespace felloe::cli {
namespace {

class RunJob : public Subcommand {
 public:
  About about() const override {
    return {.name = "run-job", .summary = "Run one job", .hidden = true};
  }
  std::vector<Option> options() override {
    return {{"TASK", &file_, "", "The job's task file", true}};
  }
  ExitCode run() override {
    receive_secrets();
    const engine::Task task = engine::read_task(file_);
    const engine::Outcome outcome = jobs::run_task(task);
    engine::write_outcome(task.answer, outcome);
    return outcome.succeeded() ? ExitCode::success : ExitCode::failure;
  }

 private:
  std::string file_;
};

class RunSlurmJob : public Subcommand {
 public:
  About about() const override {
    return {.name = "run-slurm-job", .summary = "Run one job of a saved run", .hidden = true};
  }
  std::vector<Option> options() override {
    return {{"RUN", &folder_, "", "The run's folder", true},
            {"JOB", &job_, "", "The job's index", true}};
  }
  ExitCode run() override {
    receive_secrets();
    return run::run_slurm_job(folder_, *job_);
  }

 private:
  std::string folder_;
  std::optional<unsigned> job_;
};

// `env -0`, which not every system has.
class PrintVariables : public Subcommand {
 public:
  About about() const override {
    return {.name = "print-variables", .summary = "List the variables", .hidden = true};
  }
  std::vector<Option> options() override { return {}; }

  ExitCode run() override {
    std::string listing(1, '\0');
    for (const auto& [name, value] : current_variables()) listing += name + '=' + value + '\0';
    print(listing);
    return ExitCode::success;
  }
};

const Registered<RunJob> registered;
const Registered<RunSlurmJob> registered_slurm;
const Registered<PrintVariables> registered_variables;

}  // namespace
}  // namespace felloe::cli
