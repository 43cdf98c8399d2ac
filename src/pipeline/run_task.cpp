// The process of one job. For a container it does what belongs outside, and starts itself inside.
#include "base/child.hpp"
#include "base/json.hpp"
#include "base/log.hpp"
#include "base/parallel.hpp"
#include "environment/container.hpp"
#include "environment/image.hpp"
#include "pipeline/inputs.hpp"
#include "pipeline/jobs.hpp"
#include "pipeline/prepared_source.hpp"
#include "recipe/build_json.hpp"
#include "recipe/placeholders.hpp"
#include "store/cache.hpp"

namespace felloe::pipeline {
namespace {

using engine::Outcome;
using engine::State;

constexpr int most_delegations = 8;

void run_step(Workspace& workspace) {
  static const std::map<std::string, void (*)(Workspace&)> steps{{"environment", run_environment},
                                                                 {"dependencies", run_dependencies},
                                                                 {"compile", run_compile},
                                                                 {"shell", run_shell},
                                                                 {"finish", run_finish},
                                                                 {"scan", run_scan},
                                                                 {"test", run_test}};
  steps.at(workspace.task().step)(workspace);
}

std::string encode_request(const tools::CondaRequest& request) {
  return compact_json(
      {request.purpose, request.specs, request.glibc, request.subdir, request.with_dependencies});
}

tools::CondaRequest decode_request(const std::string& text) {
  const Json fields = parse_json(text, "a request from the container");
  return {fields.at(0).text(), fields.at(1).get<Strings>(), fields.at(2).text(),
          fields.at(3).text(), fields.at(4).get<bool>()};
}

Outcome attempt(Workspace& workspace, const std::function<void()>& work) {
  Outcome outcome{.state = State::done};
  try {
    work();
  } catch (const std::exception& error) {
    const auto* own = dynamic_cast<const Error*>(&error);
    outcome = {.state = State::failed,
               .error = mask_secrets(error.what()),
               .hint = own != nullptr ? own->hint() : ""};
  }
  if (const auto& request = workspace.provisioner().delegated())
    workspace.result().notes["request"] = encode_request(*request);
  outcome.result = workspace.finish();
  return outcome;
}

environment::ContainerRun container_run(Workspace& workspace, const std::string& image) {
  const recipe::Build& build = workspace.build();
  const fs::path recipe_folder = workspace.spec("recipe folder");
  environment::ContainerRun run{
      image,
      {},
      recipe_folder,
      {recipe_folder, workspace.spec("root"), workspace.spec("lock file")},
      {workspace.spec("scratch")}};
  for (const std::string& objects : split_lines(workspace.spec("git objects")))
    run.readable.emplace_back(objects);
  for (const std::string& entry : build.test.data) {
    run.readable.push_back(
        data_folder(recipe::fill_outside(entry, recipe_folder), recipe_folder).second);
  }
  if (build.environment.in_place) run.writable.emplace_back(workspace.spec("root"));
  return run;
}

// Runs the task inside, and again after each package that it asks to have installed.
Outcome run_inside(Workspace& workspace, environment::ContainerRun run, engine::Task task) {
  const fs::path file = fs::path(task.answer) += ".inner-task";
  task.answer += ".inner";
  task.spec["inside"] = fs::path(file) += ".lock";
  const FileLock alive = FileLock::acquire(task.spec["inside"]);
  engine::write_task(file, task);
  run.arguments = {"run-job", file};
  for (int round = 0;; ++round) {
    remove_tree(task.answer);
    const Exit exit = environment::run_in_container(workspace.build(), run);
    auto outcome = engine::read_outcome(task.answer);
    if (!outcome) fail("the container did not run the job: its engine {}", exit.describe());
    if (!outcome->result.notes.contains("request") || round == most_delegations) return *outcome;
    workspace.provisioner().prefix(decode_request(outcome->result.notes["request"]));
  }
}

// An image never changes, so without a set-up script its check is done once.
Outcome check_image(Workspace& workspace, const environment::ContainerRun& run) {
  const fs::path entry =
      cache_entry("results", "image-" + store::short_key(run.image + workspace.task().key));
  const bool lasts =
      workspace.build().environment.setup.empty() && workspace.build().environment.mounts.empty();
  if (const auto kept = lasts && !workspace.task().afresh && workspace.spec("locking").empty()
                            ? engine::read_outcome(entry)
                            : std::nullopt)
    return *kept;
  Outcome outcome = run_inside(workspace, run, workspace.task());
  outcome.result.outputs["image"] = run.image;
  if (lasts && outcome.succeeded()) engine::write_outcome(entry, outcome);
  return outcome;
}

Outcome run_with_container(Workspace& workspace) {
  const recipe::Build& build = workspace.build();
  engine::Task task = workspace.task();
  if (task.step == "environment") {
    return check_image(
        workspace,
        container_run(workspace, environment::prepare_image(build, workspace.spec("recipe folder"),
                                                            workspace.provisioner())));
  }
  environment::ContainerRun run =
      container_run(workspace, workspace.output("environment", "image"));
  const bool installs =
      has({"compile", "shell", "test"}, task.step) || !build.repair.from_wheels.empty();
  if (build.environment.network == "none" && installs && workspace.spec("offline").empty()) {
    engine::Task first = task;
    first.spec["prepare only"] = "yes";
    environment::ContainerRun connected = run;
    connected.needs_network = true;
    Outcome prepared = run_inside(workspace, connected, first);
    if (!prepared.succeeded() || !workspace.spec("prepare only").empty()) return prepared;
    task.spec["offline"] = "yes";
  }
  run.interactive = task.step == "shell";
  return run_inside(workspace, run, task);
}

// Inside a container, paths are those of the image, so this is done outside.
void fill_observed(Workspace& workspace, Outcome& outcome) {
  tools::PinTable pins =
      parse_json(outcome.result.notes.at("pins"), "a job's pins").get<tools::PinTable>();
  pins.insert(workspace.provisioner().pins().used().begin(),
              workspace.provisioner().pins().used().end());
  outcome.result.notes["pins"] = compact_json(pins);
  for (auto& [name, value] : outcome.result.observed)
    value = observe(workspace.provisioner().pins(), name);
}

}  // namespace

ExitCode run_task(engine::Task task) {
  const recipe::Build build = recipe::decode(task.spec.at("build"));
  for (const auto& [name, value] : environment::passed_variables(build.environment.secrets))
    add_secret(Secret(value));
  const bool inside = task.spec.contains("inside");
  const bool contained = build.environment.kind == "container" && !inside;
  set_thread_count(std::max(
      task.cores, task.step == "finish" || task.step == "scan"
                      ? static_cast<unsigned>(parse_number(task.spec["budget"]).value_or(1))
                      : 1));
  if (inside) end_with_lock_holder(task.spec["inside"]);

  Workspace workspace(task);
  std::optional<Outcome> from_container;
  Outcome outcome = attempt(workspace, [&] {
    const ProcessTree tree(!contained);
    if (!inside) task.spec["scratch"] = scratch_folder(build, task.spec.at("recipe folder"));
    if (!inside && !workspace.spec("tree").empty()) {
      task.spec["original tree"] = task.spec["tree"];
      task.spec["tree"] =
          prepare_source(task.spec["tree"], task.spec["project"], build.source,
                         task.spec["recipe folder"], workspace.provisioner().offline());
    }
    contained ? void(from_container = run_with_container(workspace)) : run_step(workspace);
  });
  if (from_container) outcome = *from_container;
  if (!inside) fill_observed(workspace, outcome);
  engine::write_outcome(task.answer, outcome);
  return outcome.succeeded() ? ExitCode::success : ExitCode::failure;
}

}  // namespace felloe::pipeline
