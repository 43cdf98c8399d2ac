#include "base/console.hpp"
#include "base/json.hpp"
#include "base/log.hpp"
#include "cli/project_options.hpp"
#include "pipeline/delivery.hpp"
#include "pipeline/driver.hpp"
#include "pipeline/plan.hpp"
#include "pipeline/records.hpp"
#include "pipeline/summary.hpp"

namespace felloe::cli {
namespace {

class Build : public Subcommand {
 public:
  About about() const override {
    return {"build", "Build, repair, scan and test a project's wheels"};
  }

  std::vector<Option> options() override {
    return project_options(
        project_,
        {{"-o,--output-dir", &output_, "DIR", "Where the wheels go; by default wheelhouse"},
         jobs_option(jobs_),
         {"--dry-run", &dry_run_, "", "Show what would be done, and change nothing"},
         {"--until", &driver_.until, "STEP",
          "Stop after environment, dependencies, compile, finish or scan"},
         {"--fail-fast", &driver_.fail_fast, "", "Stop all builds at the first failure"},
         {"--explain", &driver_.explain, "", "Say why each job runs"},
         {"--rebuild", &driver_.rebuild, "", "Run every job, changed or not"},
         {"--retry", &retries_, "N",
          "Try a failed job up to N more times, with its caches cleared"},
         {"--refresh", &project_.refresh, "",
          "Choose the versions of tools and build requirements again"},
         {"--keep", &driver_.keep, "", "Keep the jobs' work folders"},
         {"--json", &json_, "", "Print the record of the run in place of the table"}});
  }

  ExitCode run() override {
    driver_.until = pipeline::parse_step(driver_.until);
    driver_.cores = core_budget(jobs_);
    if (dry_run_) {
      project_.read_only = true;
      pipeline::Project project(project_);
      const pipeline::Graph graph = pipeline::plan_graph(project, driver_.until);
      print(json_ ? pretty_json(pipeline::plan_json(graph)) : pipeline::plan_text(graph, true));
      return ExitCode::success;
    }
    driver_.retries = retries_.value_or(0);
    driver_.show_logs = verbose();
    driver_.command =
        build_command(project_) + (output_ == "wheelhouse" ? "" : " -o " + shell_quote(output_));
    pipeline::Driver driver(project_, driver_);
    pipeline::Delivery delivery(driver.run(), output_);
    driver.execute([&] { delivery.update(); });
    delivery.close();
    say(mask_secrets(pipeline::describe_troubles(driver.run())) + "\n");
    print(json_ ? pretty_json(pipeline::run_record(driver.run()))
                : pipeline::result_table(driver.run()));
    say(pipeline::closing_words(driver.run(), output_));
    return pipeline::exit_code(driver.run());
  }

 private:
  pipeline::ProjectOptions project_;
  pipeline::DriverOptions driver_;
  std::string output_ = "wheelhouse";
  std::optional<unsigned> jobs_, retries_;
  bool dry_run_ = false;
  bool json_ = false;
};

const Registered<Build> registered;

}  // namespace
}  // namespace felloe::cli
