#include <set>

#include "base/console.hpp"
#include "base/file_status.hpp"
#include "base/json.hpp"
#include "cli/project_options.hpp"
#include "run/delivery.hpp"
#include "run/shared_store.hpp"
#include "run/slurm_executor.hpp"
#include "run/summary.hpp"
#include "store/cache.hpp"
#include "store/sharing.hpp"

namespace felloe::cli {
namespace {

// The newest, of this user's or of those with the id.
std::optional<fs::path> find_local_run(const std::optional<std::string>& id) {
  std::map<std::int64_t, fs::path, std::greater<>> runs;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(cache_root() / "runs", missing)) {
    if (const auto status = file_status(run::state_file(entry.path())))
      runs[status->modified] = entry.path();
  }
  for (const auto& [time, folder] : runs) {
    if (!id) {
      if (!store::is_cache_shared() || store::is_own(folder)) return folder;
    } else if (folder.filename() == *id ||
               (fs::exists(folder / "id") && read_file(folder / "id") == *id)) {
      return folder;
    }
  }
  return std::nullopt;
}

class Status : public Subcommand {
 public:
  About about() const override {
    return {.name = "status",
            .summary = "Show a detached or shared run, and fetch its wheels",
            .task = Task::build,
            .example = "felloe status --wait"};
  }

  std::vector<Option> options() override {
    return {{"ID", &id_, "", "By default the last run; with a store, its runs are listed"},
            store_option(store_),
            {"-o,--output-dir", &output_, "DIR", "Put the run's wheels and records here"},
            {"--wait", &wait_, "", "Follow a Slurm run to its end"},
            {"--cancel", &cancel_, "", "Cancel a Slurm run"},
            {"--json", &json_, "", "Print the record of the run in place of the table"}};
  }

  ExitCode run() override {
    const auto folder = find_local_run(id_);
    std::optional<run::Run> local;
    if (folder) local = run::load_state(*folder);
    // The store also knows of later tests, but only the submitter's side can move Slurm on.
    if (!store_.empty() && !(id_ && local && local->settings.on_slurm) && !wait_ && !cancel_)
      return show_shared();
    if (!local)
      throw Error(id_ ? "there is no run " + *id_ : "there is no run yet",
                  "for another machine's, give --store", ExitCode::usage);

    run::Run& run = *local;
    fs::path output = output_.value_or("");
    if (!output_ && run.settings.on_slurm) output = run.settings.output;
    run::Delivery delivery(run, output);
    run::Sharing sharing(run, false);
    if (run.settings.on_slurm && cancel_) run::cancel_slurm(run);
    const auto changed = [&] { delivery.update(); };
    if (run.settings.on_slurm)
      run::follow_slurm(run, {.show_logs = verbose(), .changed = changed},
                        wait_ ? run::Follow::until_over : run::Follow::look, false);
    delivery.update();
    delivery.close();
    if (run.settings.on_slurm) {
      sharing.update();
      sharing.add_provenance(delivery.reports());
    }
    const ExitCode code = run::show_run(run, delivery.reports(), output, json_);
    return cancel_ ? ExitCode::success : code;
  }

 private:
  ExitCode show_shared() const {
    if (!id_) {
      std::set<std::string> ids;
      for (const std::string& name : store::Bucket::open(store_)->list("runs"))
        ids.insert(split(name, "/").at(1));
      for (const std::string& id : ids) print(id + "\n");
      return ExitCode::success;
    }
    const run::SharedStore shared(store_);
    const run::Run run = shared.load(*id_);
    const run::Reports reports =
        output_ ? run::fetch_wheels(shared, run, *output_) : run::reports_of(run);
    return run::show_run(run, reports, output_.value_or(""), json_);
  }

  std::optional<std::string> id_, output_;
  std::string store_;
  bool wait_ = false, cancel_ = false, json_ = false;
};

const Registered<Status> registered;

}  // namespace
}  // namespace felloe::cli
