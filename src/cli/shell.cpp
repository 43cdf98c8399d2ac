#include "base/console.hpp"
#include "base/interrupt.hpp"
#include "cli/project_options.hpp"
#include "jobs/run_task.hpp"
#include "run/driver.hpp"
#include "run/summary.hpp"

namespace felloe::cli {
namespace {

class Shell : public Subcommand {
 public:
  About about() const override {
    return {.name = "shell",
            .summary = "Open a shell in the environment of one build",
            .task = Task::build,
            .example = "felloe shell cp312-manylinux_2_28_x86_64"};
  }

  std::vector<Option> options() override {
    std::vector<Option> all =
        project_options(project_, {{"-c,--command", &command_, "TEXT", "Run this and leave"},
                                   {"--keep", &keep_, "", "Keep the work folder"},
                                   jobs_option(jobs_)});
    all.insert(all.begin(), {"ID", &id_, "", "The build's id, or a glob that matches one", true});
    return all;
  }

  ExitCode run() override {
    project_.selection.only = {id_};
    run::Driver driver(project_, {.settings = {.until = Step::sdist}, .keep_folders = keep_});
    const run::Run& run = driver.run();
    if (run.builds.size() != 1) {
      throw Error(fmt::format("{} matches {} builds", id_, run.builds.size()),
                  "`felloe plan` lists their ids", ExitCode::usage);
    }
    const std::size_t compile = *run.graph.find(0, Step::compile);
    driver.execute({.cores = core_budget(jobs_)});
    check_interrupt();
    const engine::Job& job = run.graph.jobs[compile];
    const unsigned cores = core_budget(jobs_);
    engine::Task task{.step = Step::compile,
                      .spec = job.spec,
                      .placement = job.placement,
                      .attempt = {.cores = cores, .all_cores = cores},
                      .answer = run.folder / "tasks/shell.json"};
    for (const std::size_t need : job.needs) {
      if (!run.outcomes[need].succeeded()) {
        say(run::describe_failure(run, need));
        return ExitCode::failure;
      }
      task.needs[name_of(run.graph.jobs[need].step)] = run.outcomes[need].result.output;
    }
    driver.prepare(compile, task.placement);
    auto placement = task.placement.get<jobs::Placement>();
    placement.shell = command_;
    task.placement = placement;

    const engine::Outcome outcome = jobs::run_task(task);
    if (!outcome.succeeded()) throw Error(outcome.error, outcome.hint);
    const jobs::Facts facts = run::facts_of(outcome);
    if (keep_) say(fmt::format("kept: {}\n", facts.kept_folder));
    return static_cast<ExitCode>(facts.shell_exit_code);
  }

 private:
  run::ProjectOptions project_;
  std::string id_, command_;
  std::optional<unsigned> jobs_;
  bool keep_ = false;
};

const Registered<Shell> registered;

}  // namespace
}  // namespace felloe::cli
