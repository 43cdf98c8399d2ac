#include "base/console.hpp"
#include "cli/project_options.hpp"
#include "run/deferred_tests.hpp"
#include "run/delivery.hpp"
#include "run/summary.hpp"

namespace felloe::cli {
namespace {

class Test : public Subcommand {
 public:
  About about() const override {
    return {.name = "test",
            .summary = "Test wheels, or those of a shared run, on this machine",
            .task = Task::build,
            .example = "felloe test --store /shared/felloe --run rc1 --stage gpu"};
  }

  std::vector<Option> options() override {
    std::vector<Option> all = project_options(
        project_,
        {{"--run", &id_, "ID", "Test this run of the store, and record the results there"},
         store_option(store_),
         {"--source", &project_.source, "DIR", "The project whose recipe says how to test WHEEL"},
         {"--stage", &stages_, "NAME", "Only these test stages; `main` is [test] itself"},
         {"--again", &again_, "", "Also run the tests that have passed"},
         {"--export", &export_, "DIR",
          "Write each test as a bundle that Python runs on another machine"},
         {"--import", &import_, "PATH",
          "Take the results of such bundles: a file, or a folder of them"},
         jobs_option(jobs_),
         {"--json", &json_, "", "Print the record of the run in place of the table"}});
    all[0] = {"WHEEL", &wheels_, "", "Loose wheels"};
    std::erase_if(all, [](const Option& option) { return option.names == "--platform"; });
    return all;
  }

  ExitCode run() override {
    if (wheels_.empty() == !id_)
      throw Error("name either wheels or a run", "see `felloe test --help`", ExitCode::usage);
    if (!export_.empty() && !import_.empty())
      throw Error("give either --export or --import", "see `felloe test --help`", ExitCode::usage);
    run::Bundles bundles(export_, import_);
    const ExitCode code = test_all(bundles);
    bundles.require_all_taken();
    return code;
  }

 private:
  ExitCode test_all(run::Bundles& bundles) const {
    const run::Execution execution{.cores = core_budget(jobs_), .show_logs = verbose()};
    if (id_) {
      if (store_.empty())
        throw Error("--run needs a store", "give --store, or set FELLOE_STORE", ExitCode::usage);
      const store::ActiveRun active;
      return show(run::test_shared_run(active, {store_, *id_, again_, split_lists(stages_)},
                                       project_, execution, bundles),
                  bundles);
    }
    ExitCode worst = ExitCode::success;
    for (const std::string& wheel : wheels_) {
      say(wheel + "\n");
      worst = std::max(worst, show(run::test_loose_wheel(wheel, project_, split_lists(stages_),
                                                         execution, bundles),
                                   bundles));
    }
    return worst;
  }

  ExitCode show(const run::Run& run, const run::Bundles& bundles) const {
    const ExitCode code = run::show_run(run, run::reports_of(run), {}, json_);
    for (const fs::path& file : bundles.deliver(run))
      say(fmt::format("wrote {}; on the other machine, run it with that Python\n", file));
    return code;
  }

  run::ProjectOptions project_;
  Strings wheels_, stages_, import_;
  std::optional<std::string> id_;
  std::string store_, export_;
  std::optional<unsigned> jobs_;
  bool again_ = false;
  bool json_ = false;
};

const Registered<Test> registered;

}  // namespace
}  // namespace felloe::cli
