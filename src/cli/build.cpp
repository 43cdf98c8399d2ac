#include "base/console.hpp"
#include "base/json.hpp"
#include "base/process.hpp"
#include "base/uninterrupted.hpp"
#include "cli/project_options.hpp"
#include "run/delivery.hpp"
#include "run/driver.hpp"
#include "run/plan.hpp"
#include "run/shared_store.hpp"
#include "run/slurm_executor.hpp"
#include "run/summary.hpp"

namespace felloe::cli {
namespace {

class Build : public Subcommand {
 public:
  About about() const override {
    return {.name = "build",
            .summary = "Build, repair, scan and test a project's wheels",
            .task = Task::build,
            .example = "felloe build --python 3.12"};
  }

  std::vector<Option> options() override {
    return project_options(
        project_,
        {{"-o,--output-dir", &output_, "DIR", "Where the wheels go; by default wheelhouse", false,
          "CIBW_OUTPUT_DIR"},
         jobs_option(jobs_),
         {"--sdist", &sdist_, "", "Make the sdist, and build the wheels from it"},
         {"--dry-run", &dry_run_, "", "Show what would be done, and change nothing"},
         {"--until", &until_, "STEP",
          "Stop after environment, dependencies, sdist, compile, finish or scan"},
         {"--fail-fast", &execution_.fail_fast, "", "Stop all builds at the first failure"},
         {"--explain", &execution_.explain, "", "Say why each job runs"},
         {"--rebuild", &driver_.settings.rebuild, "", "Run every job, changed or not"},
         {"--retry", &retries_, "N",
          "Try a failed job up to N more times, with its caches cleared"},
         {"--refresh", &project_.refresh, "",
          "Choose the versions of tools and build requirements again"},
         {"--keep", &driver_.keep_folders, "", "Keep the jobs' work folders"},
         store_option(store_),
         {"--run-id", &run_id_, "ID", "The run's id in the store; several builds may add to one"},
         {"--executor", &executor_, "NAME", "local, or slurm"},
         {"--detach", &detach_, "", "Leave once Slurm has the jobs; `felloe status` comes back"},
         {"--json", &json_, "", "Print the record of the run in place of the table"}});
  }

  ExitCode run() override {
    if (sdist_) project_.settings.emplace_back("build.sdist=true");
    driver_.settings.until = run::parse_step(until_);
    execution_.cores = core_budget(jobs_);
    if (dry_run_) {
      project_.read_only = true;
      const run::Project project(project_);
      const run::Graph graph = run::plan_project(project, driver_.settings.until);
      print(json_ ? pretty_json(run::plan_json(project.builds(), graph))
                  : run::plan_text(project.builds(), graph, true));
      return ExitCode::success;
    }
    driver_.settings.retries = retries_.value_or(0);
    execution_.show_logs = verbose();
    driver_.command = build_command(project_) +
                      (output_ == "wheelhouse" ? "" : " " + Command{{"-o", output_}}.display());
    if (!has({"local", "slurm"}, executor_))
      throw Error("there is no executor " + executor_, "the choices are local and slurm",
                  ExitCode::usage);
    if (detach_ && executor_ != "slurm")
      throw Error("--detach needs --executor slurm", "", ExitCode::usage);
    if (run_id_) run::check_run_id(*run_id_);
    driver_.settings.output = fs::absolute(fs::path(output_) / ".").lexically_normal();
    driver_.settings.store =
        store_.empty() || contains(store_, "://") ? store_ : fs::absolute(store_).string();

    run::Driver driver(project_, driver_);
    const run::Reports reports = execute(driver);
    return run::show_run(driver.run(), reports, output_, json_);
  }

 private:
  run::Reports execute(run::Driver& driver) {
    run::Run& run = driver.run();
    if (run_id_) {
      run.id = *run_id_;
      write_file(run.folder / "id", run.id);
    }
    for (const run::RunBuild& build : run.builds) {
      if (detach_ && !(build.sign.command.empty() && build.symbols.upload_command.empty())) {
        throw Error(
            "a detached run cannot keep a command that signs or uploads, as it may hold a PIN",
            "do that afterwards, with `felloe sign` or `felloe symbols`", ExitCode::usage);
      }
    }
    run::Delivery delivery(run, output_);
    if (!store_.empty() || executor_ == "slurm") driver.prepare_all();
    run::Sharing sharing(run, true);
    execution_.changed = [&] {
      delivery.update();
      sharing.update();
      sharing.add_provenance(delivery.reports());
    };
    if (executor_ == "slurm") {
      run::prepare_for_slurm(run);
      say(fmt::format("submitting the run {}\n", run.id));
      run::follow_slurm(run, execution_,
                        detach_ ? run::Follow::until_submitted : run::Follow::until_over, true);
    } else {
      driver.execute(execution_);
      const Uninterrupted to_the_end;
      run::save_state(run);
    }
    delivery.close();
    return delivery.reports();
  }

  run::ProjectOptions project_;
  run::DriverOptions driver_;
  run::Execution execution_;
  std::string until_ = "test";
  std::string output_ = "wheelhouse";
  std::string executor_ = "local";
  std::string store_;
  std::optional<std::string> run_id_;
  bool detach_ = false;
  std::optional<unsigned> jobs_, retries_;
  bool sdist_ = false;
  bool dry_run_ = false;
  bool json_ = false;
};

const Registered<Build> registered;

}  // namespace
}  // namespace felloe::cli
