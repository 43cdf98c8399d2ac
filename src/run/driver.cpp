#include "run/driver.hpp"

#include "base/console.hpp"
#include "base/error.hpp"
#include "jobs/freshness.hpp"
#include "jobs/options.hpp"
#include "run/delivery.hpp"
#include "run/inputs.hpp"
#include "run/portable_job.hpp"
#include "run/recipe_files.hpp"
#include "store/cache.hpp"
#include "store/usable_folder.hpp"

namespace felloe::run {

Graph plan_project(const Project& project, Step until) {
  for (const recipe::Build& build : project.builds())
    jobs::check_options(build, project.recipe().folder, until);
  return plan_graph(project.builds(), until);
}

Driver::Driver(const ProjectOptions& project, DriverOptions options)
    : options_(std::move(options)), project_(project) {
  const std::vector<recipe::Build>& builds = project_.builds();
  store::check_usable(cache_root(), "FELLOE_CACHE_DIR");
  const tools::PinSources pins = choose_pins(project);
  run_ = {.id = active_.folder().filename(),
          .project = project_.name(),
          .command = mask_secrets(options_.command),
          .folder = active_.folder(),
          .recipe_folder = project_.recipe().folder,
          .started = engine::seconds_now(),
          .settings = options_.settings,
          .graph = plan_project(project_, Step::test)};
  run_.settings.most_slurm_jobs = parse_number(builds.at(0).slurm.max_jobs).value_or(0);
  add_inputs(run_.graph, project_, pins, project.for_wheels);
  run_.outcomes.resize(run_.graph.jobs.size());

  for (std::size_t i = 0; i < builds.size(); ++i) {
    RunBuild& build = run_.builds.emplace_back(RunBuild::of(builds[i]));
    build.test_digest = test_digest(run_.graph, i, project_);
    build.attempt = active_.folder().filename();
    // For a loose wheel the current folder may be anything, and is read only if a test needs it.
    if (project.for_wheels) continue;
    const SourceState& state = project_.state(builds[i].source);
    build.origin = {state.snapshot->commit(), state.branch, state.url, state.dirty,
                    state.files_key,          state.tags};
    if (options_.locking) only_fetch(i);
  }
  if (!run_.settings.output.empty()) repeat_failed_tests();
}

tools::PinSources Driver::choose_pins(const ProjectOptions& project) const {
  if (project.refresh && project.offline)
    throw Error("--refresh needs the network, and --offline forbids it", "", ExitCode::usage);
  const bool locked = fs::exists(project_.lock_file()) && !(options_.locking && project.refresh);
  if (project.refresh && locked) {
    warn(fmt::format("{} pins the versions; `felloe lock --refresh` chooses again",
                     project_.lock_file()));
  }
  const fs::path choices = cache_entry("choices", store::short_key(project_.name()));
  if (project.refresh) remove_tree(choices);
  tools::PinSources sources{locked ? project_.lock_file() : "", choices, options_.locking,
                            project.offline, project.refresh};
  sources.note_users_settings();
  return sources;
}

void Driver::only_fetch(std::size_t build) {
  run_.graph.jobs[*run_.graph.find(build, Step::environment)].always = true;
  engine::Job& compile = run_.graph.jobs[*run_.graph.find(build, Step::compile)];
  compile.always = true;
  compile.after.clear();
  auto placement = compile.placement.get<jobs::Placement>();
  placement.only_fetch = true;
  for (const std::size_t test : run_.graph.tests_of(build))
    placement.tests.push_back(project_.builds()[build].test_of(run_.graph.jobs[test].stage));
  compile.placement = placement;
}

void Driver::prepare(std::size_t job, Json& placement) {
  auto typed = placement.get<jobs::Placement>();
  const recipe::Build& build = project_.builds()[run_.graph.owners[job]];
  if (typed.source) typed.source->tree = project_.state(build.source).saved_tree();
  typed.keep_folder = options_.keep_folders;
  placement = typed;
}

void Driver::prepare_all() {
  for (std::size_t index = 0; index < run_.graph.jobs.size(); ++index) {
    engine::Job& job = run_.graph.jobs[index];
    prepare(index, job.placement);
    if (run_.settings.store.empty() || !may_run_elsewhere(job) ||
        !jobs::reaches_recipe_folder(job.spec))
      continue;
    auto placement = job.placement.get<jobs::Placement>();
    placement.recipe_tree =
        RecipeFiles(project_, project_.builds()[run_.graph.owners[index]]).save();
    job.placement = placement;
  }
}

void Driver::repeat_failed_tests() {
  for (const TestRecord& failed : failed_tests_in(run_.settings.output)) {
    for (std::size_t build = 0; build < run_.builds.size(); ++build) {
      const auto job = run_.graph.find(build, Step::test, failed.stage);
      if (job && run_.builds[build].id.text() == failed.build)
        run_.graph.jobs[*job].must_run = "its wheel has since failed a test";
    }
  }
}

void Driver::execute(Execution execution) {
  execution.prepare = [this](std::size_t job, Json& placement) { prepare(job, placement); };
  run_here(run_, execution);
}

}  // namespace felloe::run
