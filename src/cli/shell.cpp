#include "base/console.hpp"
#include "base/interrupt.hpp"
#include "cli/project_options.hpp"
#include "pipeline/driver.hpp"
#include "pipeline/jobs.hpp"
#include "pipeline/summary.hpp"

namespace felloe::cli {
namespace {

class Shell : public Subcommand {
 public:
  About about() const override { return {"shell", "Open a shell in the environment of one build"}; }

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
    pipeline::Driver driver(project_, {.until = "dependencies", .keep = keep_});
    const pipeline::Run& run = driver.run();
    if (run.graph.builds.size() != 1) {
      throw Error(fmt::format("{} matches {} builds", id_, run.graph.builds.size()),
                  "`felloe plan` lists their ids", ExitCode::usage);
    }
    const std::size_t last = run.graph.jobs_of[0].at("compile");
    driver.execute({.cores = core_budget(jobs_)});
    check_interrupt();
    const engine::Job& job = run.graph.jobs[last];
    engine::Task task{.step = "shell",
                      .spec = job.spec,
                      .cores = core_budget(jobs_),
                      .answer = run.folder / "tasks/shell.json"};
    for (const std::size_t need : job.needs) {
      if (!run.outcomes[need].succeeded()) {
        say(pipeline::describe_failure(run, need));
        return ExitCode::failure;
      }
      task.needs[run.graph.jobs[need].step] = run.outcomes[need].result;
    }
    driver.prepare(last, task.spec);
    task.spec["budget"] = std::to_string(task.cores);
    task.spec["command"] = command_;
    pipeline::run_task(task);
    engine::Outcome outcome = engine::read_outcome(task.answer).value();
    if (!outcome.succeeded()) throw Error(outcome.error, outcome.hint);
    if (keep_) say("kept: " + outcome.result.notes["kept folder"] + "\n");
    return static_cast<ExitCode>(parse_number(outcome.result.outputs["code"]).value_or(1));
  }

 private:
  pipeline::ProjectOptions project_;
  std::string id_, command_;
  std::optional<unsigned> jobs_;
  bool keep_ = false;
};

const Registered<Shell> registered;

}  // namespace
}  // namespace felloe::cli
