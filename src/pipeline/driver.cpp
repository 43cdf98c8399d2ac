#include "pipeline/driver.hpp"

#include "base/console.hpp"
#include "base/log.hpp"
#include "environment/environment.hpp"
#include "pipeline/inputs.hpp"
#include "report/progress.hpp"
#include "store/cache.hpp"

namespace felloe::pipeline {

Driver::Driver(const ProjectOptions& project, DriverOptions options)
    : options_(std::move(options)), project_(project) {
  const bool locked = fs::exists(project_.lock_file()) && !(options_.locking && project.refresh);
  pin_sources_ = {locked ? project_.lock_file() : "",
                  cache_entry("choices", store::short_key(project_.name())), options_.locking,
                  project.offline, project.refresh};
  if (project.refresh && project.offline)
    throw Error("--refresh needs the network, and --offline forbids it", "", ExitCode::usage);
  if (project.refresh && locked)
    warn(fmt::format("{} pins the versions; `felloe lock --refresh` chooses again",
                     project_.lock_file()));
  if (project.refresh) remove_tree(pin_sources_.choices);

  run_ = {active_.folder().filename(),
          project_.name(),
          options_.command,
          active_.folder(),
          project_.recipe().folder,
          engine::seconds_now(),
          plan_graph(project_, options_.until)};
  add_inputs(run_.graph, project_, pin_sources_);
  run_.outcomes.resize(run_.graph.jobs.size());
  for (std::size_t i = 0; i < run_.graph.builds.size(); ++i) {
    const recipe::Build& build = run_.graph.builds[i];
    for (const auto& [name, value] : environment::passed_variables(build.environment.secrets))
      add_secret(value);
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
  spec["budget"] = std::to_string(options_.cores);
  if (options_.keep) spec["keep"] = "yes";
}

void Driver::execute(const std::function<void()>& changed, std::optional<std::size_t> count) {
  std::vector<engine::Job> jobs = run_.graph.jobs;
  jobs.resize(count.value_or(jobs.size()));
  const tools::Pins pins(pin_sources_);
  report::Progress progress(jobs, run_.outcomes,
                            {run_.folder, options_.explain, options_.show_logs});
  Variables seen;  // a large folder is walked once for all the jobs that observed it
  const engine::Hooks hooks{
      .observe =
          [&](const std::string& name) {
            return seen.contains(name) ? seen[name] : seen[name] = observe(pins, name);
          },
      .stand_in = [&](std::size_t job) { return find_reusable_wheel(jobs, run_.outcomes, job); },
      .prepare = [&](std::size_t job, Variables& spec) { prepare(job, spec); },
      .changed =
          [&](std::size_t job) {
            if (run_.outcomes[job].attempts > 0) seen.clear();
            progress.changed(job);
            if (changed) changed();
          },
      .tick = [&] { progress.tick(); }};
  engine::run_graph(jobs, run_.outcomes,
                    {run_.folder, project_.name(), options_.cores, options_.retries,
                     options_.rebuild, options_.fail_fast},
                    hooks);
}

}  // namespace felloe::pipeline
