#include "pipeline/driver.hpp"

#include "base/console.hpp"
#include "base/log.hpp"
#include "environment/environment.hpp"
#include "pipeline/inputs.hpp"
#include "store/cache.hpp"

namespace felloe::pipeline {

Driver::Driver(const ProjectOptions& project, DriverOptions options)
    : options_(std::move(options)), project_(project) {
  const bool locked = fs::exists(project_.lock_file()) && !(options_.locking && project.refresh);
  const tools::PinSources pins{locked ? project_.lock_file() : "",
                               cache_entry("choices", store::short_key(project_.name())),
                               options_.locking, project.offline, project.refresh};
  if (project.refresh && project.offline)
    throw Error("--refresh needs the network, and --offline forbids it", "", ExitCode::usage);
  if (project.refresh && locked)
    warn(fmt::format("{} pins the versions; `felloe lock --refresh` chooses again",
                     project_.lock_file()));
  if (project.refresh) remove_tree(pins.choices);

  run_ = {active_.folder().filename(),
          project_.name(),
          options_.command,
          active_.folder(),
          project_.recipe().folder,
          engine::seconds_now(),
          plan_graph(project_, "test")};
  run_.until = options_.until;
  run_.rebuild = options_.rebuild;
  run_.retries = options_.retries;
  add_inputs(run_.graph, project_, pins, project.for_wheels);
  run_.outcomes.resize(run_.graph.jobs.size());
  for (std::size_t i = 0; i < run_.graph.builds.size(); ++i) {
    const recipe::Build& build = run_.graph.builds[i];
    for (const auto& [name, value] : environment::passed_variables(build.environment.secrets))
      add_secret(Secret(value));
    if (project.for_wheels) {  // the current folder may be anything, and is read only if a test
                               // needs it
      run_.origins.emplace_back();
      continue;
    }
    const SourceState& state = project_.state(build.source);
    run_.origins.push_back(
        {state.snapshot->commit(), state.branch, state.url, state.files_key, state.dirty});
    if (!options_.locking) continue;
    engine::Job& compile = run_.graph.jobs[run_.graph.jobs_of[i].at("compile")];
    compile.spec.insert({{"prepare only", "yes"}, {"test runtime", build.test.runtime}});
    compile.always = run_.graph.jobs[run_.graph.jobs_of[i].at("environment")].always = true;
    compile.after.clear();
  }
}

void Driver::prepare(std::size_t job, Variables& spec) {
  if (spec.contains("root"))
    spec["tree"] = project_.state(run_.graph.builds[run_.graph.owners[job]].source).saved_tree();
  if (options_.keep) spec["keep"] = "yes";
}

void Driver::prepare_all() {
  for (std::size_t job = 0; job < run_.graph.jobs.size(); ++job)
    prepare(job, run_.graph.jobs[job].spec);
}

void Driver::execute(Execution execution) {
  execution.prepare = [this](std::size_t job, Variables& spec) { prepare(job, spec); };
  run_here(run_, execution);
}

}  // namespace felloe::pipeline
