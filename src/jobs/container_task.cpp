#include "jobs/container_task.hpp"

#include "environment/container.hpp"
#include "environment/image.hpp"
#include "jobs/job_types.hpp"
#include "jobs/kept_layer.hpp"
#include "jobs/test_folder.hpp"
#include "recipe/placeholders.hpp"
#include "store/cache.hpp"

namespace felloe::jobs {

namespace {

using engine::Outcome;

// Each round installs one prefix, and no job needs this many.
constexpr int most_rounds = 8;

class ContainerTask {
 public:
  ContainerTask(const engine::Task& task, const environment::Settings& settings,
                environment::Engine& engine, tools::Provisioner& provisioner)
      : task_(task),
        placement_(task.placement.get<Placement>()),
        settings_(settings),
        engine_(engine),
        provisioner_(provisioner) {}

  // An image never changes, so without commands or mounts its check is done once.
  Outcome check_image() const {
    const std::string image =
        environment::prepare_image(engine_, settings_, placement_.recipe_folder, provisioner_);
    const fs::path entry = cache_entry(
        "results",
        "image-" + store::short_key(name_of(engine_.kind()) + image + task_.attempt.key));
    const bool lasts =
        !settings_.environment.runs_commands() && settings_.environment.mounts.empty();
    if (lasts && !task_.attempt.afresh && !placement_.pins.locking) {
      if (const auto kept = engine::read_outcome(entry)) return *kept;
    }

    environment::ContainerRun run = container_run(image);
    const LayerResult made = prepare_layer(run);
    if (made.failure) return *made.failure;
    Placement placement = placement_;
    const auto layer = add_layer(made.name, run, placement);
    Outcome outcome = run_inside(run, placement);
    if (!outcome.succeeded()) return outcome;
    auto output = outcome.result.output.get<EnvironmentJob::Output>();
    output.image = image;
    output.engine = engine_.kind();
    output.layer = made.name;
    outcome.result.output = output;
    if (lasts) engine::write_outcome(entry, outcome);
    return outcome;
  }

  Outcome run(const EnvironmentJob::Output& checked) const {
    environment::ContainerRun run = container_run(checked.image);
    Placement placement = placement_;
    const auto layer = add_layer(checked.layer, run, placement);

    // A job that may not use the network gets its requirements in a first run that may.
    if (settings_.environment.network == "none" && installs() && !placement.pins.offline) {
      environment::ContainerRun connected = run;
      connected.needs_network = true;
      Placement fetching = placement;
      fetching.only_fetch = true;
      Outcome fetched = run_inside(connected, fetching);
      if (!fetched.succeeded() || placement.only_fetch) return fetched;
      placement.pins.offline = true;
    }
    run.interactive = placement.shell.has_value();
    return run_inside(run, placement);
  }

 private:
  // A job is given a Python only where it installs packages for it.
  bool installs() const { return settings_.python.has_value(); }

  // Without a layer, each job runs environment.before-all itself. A build in place does, since the
  // commands' changes to the source must reach the user's own tree.
  LayerResult prepare_layer(const environment::ContainerRun& run) const {
    const recipe::Environment& wanted = settings_.environment;
    if (wanted.before_all.empty() || wanted.in_place || !engine_.takes_layers()) return {};
    return find_or_make_layer(task_, run, [this](const auto& making, const Placement& placement) {
      return run_inside(making, placement);
    });
  }

  static std::optional<KeptLayer> add_layer(const std::string& name, environment::ContainerRun& run,
                                            Placement& placement) {
    if (name.empty()) return std::nullopt;
    KeptLayer kept(name);
    run.layer = kept.layer();
    placement.has_layer = true;
    placement.prepared_tree = kept.changed_source(placement.prepared_tree);
    return kept;
  }

  environment::ContainerRun container_run(const std::string& image) const {
    const fs::path& recipe_folder = placement_.recipe_folder;
    environment::ContainerRun run{.image = image,
                                  .recipe_folder = recipe_folder,
                                  .readable = {recipe_folder, placement_.pins.lock_file},
                                  .writable = {placement_.scratch}};
    if (const auto& source = placement_.source) {
      run.readable.push_back(source->root);
      run.readable.insert(run.readable.end(), source->git_objects.begin(),
                          source->git_objects.end());
      if (settings_.environment.in_place) run.writable.push_back(source->root);
    }
    if (task_.step == Step::test) {
      const auto spec = task_.spec.get<TestJob::Spec>();
      for (const std::string& entry : spec.test.data) {
        run.readable.push_back(
            DataFolder::parse(recipe::fill_outside(entry, recipe_folder), recipe_folder).path);
      }
    }
    return run;
  }

  // Runs the task, and again after installing each set of packages that it asks for.
  Outcome run_inside(environment::ContainerRun run, Placement placement) const {
    const fs::path file = fs::path(task_.answer) += ".inner-task";
    placement.outer_lock = fs::path(file) += ".lock";
    const FileLock alive = FileLock::acquire(placement.outer_lock);
    engine::Task inner = task_;
    inner.answer += ".inner";
    inner.placement = placement;
    engine::write_task(file, inner);
    run.arguments = {"run-job", file};

    for (int round = 0;; ++round) {
      remove_tree(inner.answer);
      const Exit exit = engine_.run(environment::container_for(settings_, run));
      const auto outcome = engine::read_outcome(inner.answer);
      if (!outcome) {
        throw Error(fmt::format("the container did not run the job: {} {}", engine_.kind(),
                                exit.describe()),
                    engine_.start_hint());
      }
      const auto missing = outcome->result.facts.get<Facts>().missing_packages;
      if (!missing || round == most_rounds) return *outcome;
      provisioner_.prefix(*missing);
    }
  }

  const engine::Task& task_;
  Placement placement_;
  const environment::Settings& settings_;
  environment::Engine& engine_;
  tools::Provisioner& provisioner_;
};

}  // namespace

Outcome run_in_container(const engine::Task& task, const environment::Settings& settings,
                         tools::Provisioner& provisioner) {
  EnvironmentJob::Output checked;
  if (task.step != Step::environment)
    checked = task.needs.at(name_of(Step::environment)).get<EnvironmentJob::Output>();
  // The environment job chooses for all later ones, since only that engine has the image.
  const auto kind = checked.engine ? checked.engine : settings.environment.engine;
  const auto engine = environment::choose_engine(
      kind ? *kind : environment::default_engine(settings.environment.image),
      provisioner.pins().sources());
  const ContainerTask container(task, settings, *engine, provisioner);
  return task.step == Step::environment ? container.check_image() : container.run(checked);
}

}  // namespace felloe::jobs
