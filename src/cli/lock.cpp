#include "base/console.hpp"
#include "base/interrupt.hpp"
#include "base/json.hpp"
#include "cli/project_options.hpp"
#include "run/driver.hpp"
#include "run/summary.hpp"
#include "tools/pins.hpp"

namespace felloe::cli {
namespace {

class Lock : public Subcommand {
 public:
  About about() const override {
    return {.name = "lock",
            .summary = "Pin the toolchain and the build requirements in a lock file",
            .task = Task::build,
            .example = "felloe lock --refresh"};
  }

  std::vector<Option> options() override {
    return project_options(
        project_,
        {{"--refresh", &project_.refresh, "", "Choose every version again"}, jobs_option(jobs_)});
  }

  ExitCode run() override {
    project_.locking = true;
    run::Driver driver(project_, {.settings = {.until = Step::compile}, .locking = true});
    driver.execute({.cores = core_budget(jobs_), .fail_fast = true, .show_logs = verbose()});
    check_interrupt();
    const run::Run& run = driver.run();
    const fs::path& file = driver.project().lock_file();
    tools::PinTable pins;
    for (std::size_t job = 0; job < run.outcomes.size(); ++job) {
      if (run.outcomes[job].state == engine::State::failed) {
        say(run::describe_failure(run, job));
        return ExitCode::failure;
      }
      if (run.outcomes[job].succeeded()) pins.merge(run::facts_of(run.outcomes[job]).pins);
    }
    // The builds that were not selected keep their pins.
    if (project_.selection.narrows() && fs::exists(file)) pins.merge(tools::read_lock(file));
    tools::write_lock(file, pins);
    say(fmt::format("wrote {} for {}\n", file, count_of(run.builds.size(), "build")));
    return ExitCode::success;
  }

 private:
  run::ProjectOptions project_;
  std::optional<unsigned> jobs_;
};

const Registered<Lock> registered;

}  // namespace
}  // namespace felloe::cli
