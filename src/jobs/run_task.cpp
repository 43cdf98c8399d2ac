#include "jobs/run_task.hpp"

#include "base/child.hpp"
#include "base/interrupt.hpp"
#include "base/log.hpp"
#include "base/named_secrets.hpp"
#include "base/os.hpp"
#include "base/parallel.hpp"
#include "base/sole_user.hpp"
#include "environment/stand_ins.hpp"
#include "environment/system_packages.hpp"
#include "jobs/container_task.hpp"
#include "jobs/freshness.hpp"
#include "jobs/job_types.hpp"
#include "jobs/kept_layer.hpp"
#include "jobs/prefetch.hpp"
#include "jobs/prepared_source.hpp"
#include "jobs/resources.hpp"
#include "jobs/source_findings.hpp"
#include "recipe/placeholders.hpp"
#include "store/cache.hpp"
#include "store/usable_folder.hpp"

namespace felloe::jobs {

namespace {

// What the process has of its job's result so far.
struct Progress {
  engine::Result result;
  Journal journal;
};

// Returns the names for which the job has to start again; see environment/stand_ins.hpp.
template <typename Job>
Strings run_once(const typename Job::Spec& spec, const typename Job::Needs& needs,
                 const engine::Task& task, const Placement& placement,
                 tools::Provisioner& provisioner, Progress& progress) {
  WorkspaceOptions options{.parent = placement.scratch,
                           .keep = placement.keep_folder,
                           .afresh = task.attempt.afresh || task.attempt.retry};
  if constexpr (requires { spec.setup; }) options.project = spec.setup.source.project;
  if constexpr (requires { &Job::choose_workspace; })
    Job::choose_workspace(spec, needs, placement, options);
  if (!placement.new_layer.empty()) options.in_place = layer_source;
  Workspace workspace(options);
  if (placement.has_layer) link_or_copy(workspace.source(), layer_source);
  if (options.keep && !workspace.is_lasting())
    progress.journal.facts.kept_folder = workspace.folder();

  // It is made after the workspace, so that what the job started ends before its folder goes.
  const ProcessTree processes;
  try {
    const typename Job::Output output =
        Job::run(spec, needs, {placement, task.attempt, workspace, provisioner, progress.journal});
    progress.result.output = output;
    progress.result.trees = output.trees();
    std::erase(progress.result.trees, "");
    if constexpr (requires { output.throw_if_failed(); }) output.throw_if_failed();
  } catch (const Error&) {
    check_interrupt();
    if (environment::wanted_packages(workspace.folder()).empty()) throw;
  }
  return environment::wanted_packages(workspace.folder());
}

template <typename Job>
void run_here(const engine::Task& task, const Placement& placement, tools::Provisioner& provisioner,
              Progress& progress) {
  auto spec = task.spec.get<typename Job::Spec>();
  const auto needs = task.needs.get<typename Job::Needs>();
  Strings wanted;
  if constexpr (requires { needs.system_packages(); }) wanted = needs.system_packages();
  while (true) {
    if constexpr (requires { spec.setup; })
      environment::add_system_packages(spec.setup.settings, wanted);
    wanted = run_once<Job>(spec, needs, task, placement, provisioner, progress);
    if (wanted.empty()) return;
    log_stage("starting again, with " + join(wanted, ", "));
    progress = {};
  }
}

// This needs the user's variables and the network, so it is done outside any container.
void complete_placement(Placement& placement, const std::optional<Setup>& setup) {
  if (!placement.scratch.empty()) {
    const fs::path folder = recipe::recipe_path(placement.recipe_folder, placement.scratch);
    fs::create_directories(folder);
    placement.scratch = fs::canonical(folder).string();
    store::check_usable(placement.scratch, "environment.scratch");
  }
  if (placement.source && !placement.source->tree.empty()) {
    placement.prepared_tree = prepare_source(placement.source->tree, setup->source,
                                             placement.recipe_folder, placement.pins.offline);
  }
}

engine::Outcome failure(const std::exception& error) {
  return {.state = engine::State::failed,
          .error = mask_secrets(error.what()),
          .hint = mask_secrets(hint_of(error))};
}

engine::Outcome run_in_process(const engine::Task& task, const Placement& placement,
                               tools::Provisioner& provisioner) {
  engine::Outcome outcome{.state = engine::State::done};
  Progress progress;
  try {
    with_job_type(task.step, [&]<typename Job>(Job) {
      run_here<Job>(task, placement, provisioner, progress);
    });
  } catch (const std::exception& error) {
    outcome = failure(error);
  }
  Journal& journal = progress.journal;
  journal.facts.missing_packages = provisioner.delegated();
  outcome.result = std::move(progress.result);
  outcome.result.observed = {journal.observed.begin(), journal.observed.end()};
  outcome.result.facts = journal.facts;
  for (const std::string& warning : journal.warnings)
    outcome.result.warnings.push_back(mask_secrets(warning));
  outcome.result.not_reusable = journal.not_reusable;
  return outcome;
}

// Adds the pins that this process used. The result holds only while they stay the same.
void add_pins(engine::Result& result, const tools::Pins& pins) {
  auto facts = result.facts.is_null() ? Facts{} : result.facts.get<Facts>();
  facts.pins.insert(pins.used().begin(), pins.used().end());
  result.facts = facts;
  std::set<engine::Observation> observed(result.observed.begin(), result.observed.end());
  for (const auto& [request, chosen] : facts.pins)
    observed.insert({engine::Observation::Kind::pins, request});
  result.observed = {observed.begin(), observed.end()};
}

// The work of a job's first process, which may start a second one in a container.
engine::Outcome run_outside(engine::Task task, Placement placement,
                            tools::Provisioner& provisioner) {
  try {
    const std::optional<Setup> setup = setup_of(task.spec);
    // A container engine keeps helpers that outlast its commands, so none are adopted here.
    const ProcessTree processes(false);
    complete_placement(placement, setup);
    if (!setup || !environment::describe(setup->settings).in_container)
      return run_in_process(task, placement, provisioner);
    task.placement = placement;
    return run_in_container(task, setup->settings, provisioner);
  } catch (const std::exception& error) {
    return failure(error);
  }
}

engine::Outcome run_revealed(const engine::Task& task) {
  const auto placement = task.placement.get<Placement>();
  add_named_secrets(environment::passed_variables(placement.secrets));
  if (placement.prefetches) {
    prefetch(task.spec.get<CompileJob::Spec>(), placement);
    return {.state = engine::State::done};
  }
  // These two steps are short and finish wheels, so they may use every core for a moment.
  const bool is_short = task.step == Step::finish || task.step == Step::scan;
  set_thread_count(is_short ? task.attempt.all_cores : task.attempt.cores);
  tools::Provisioner provisioner(placement.pins);

  if (placement.in_container()) {
    ignore_owner_changes_if_sole_user();
    end_with_lock_holder(placement.outer_lock);
    provisioner.delegate();
    engine::Outcome outcome = run_in_process(task, placement, provisioner);
    add_pins(outcome.result, provisioner.pins());
    return outcome;
  }

  const std::int64_t began = moment_before_now();
  engine::Outcome outcome = run_outside(task, placement, provisioner);
  if (task.step != Step::scan && outcome.state == engine::State::failed && outcome.hint.empty()) {
    outcome.hint = store::hint_on_spelling(placement.scratch, "environment.scratch");
    if (outcome.hint.empty())
      outcome.hint = store::hint_on_spelling(cache_root(), "FELLOE_CACHE_DIR");
  }
  // What the checkout lacks is a likely cause, and the scan that would name it will not run.
  const bool compiles = task.step >= Step::dependencies && task.step <= Step::compile;
  if (compiles && outcome.state == engine::State::failed && placement.source)
    extend(outcome.result.warnings, scan::warning_lines(findings_of(placement.source->gaps)));
  add_pins(outcome.result, provisioner.pins());
  // Paths inside a container are those of its image, so digests are only taken out here.
  if (outcome.succeeded())
    seal_observations(outcome.result, task.spec, began, placement, provisioner.pins());
  return outcome;
}

}  // namespace

engine::Outcome run_task(const engine::Task& task) {
  engine::Task revealed = task;
  try {
    for (Json* part : {&revealed.spec, &revealed.placement})
      *part = reveal_secrets_in(*part, IfUnknown::fail);
  } catch (const Error& error) {
    return failure(error);
  }
  return run_revealed(revealed);
}

}  // namespace felloe::jobs
