#include "run/run.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/named_secrets.hpp"
#include "jobs/scan_job.hpp"
#include "jobs/test_job.hpp"
#include "recipe/build_json.hpp"
#include "run/format_1.hpp"
#include "run/recipe_secrets.hpp"

namespace felloe::run {

namespace {

constexpr int state_format = 2;

// A job whose secret this process lacks keeps the reference, and fails if it has to run.
Run revealed_run(const Json& state) {
  expect_secrets(state.value("secrets", Strings{}));
  auto run = state.get<Run>();
  for (engine::Job& job : run.graph.jobs) job.spec = reveal_secrets_in(job.spec, IfUnknown::keep);
  return run;
}

}  // namespace

RunBuild RunBuild::of(const recipe::Build& build) {
  return {.id = build.id,
          .folder = build.folder,
          .settings = recipe::public_settings(build),
          .sign = build.sign,
          .symbols = build.symbol_delivery,
          .must_be_signed = !build.sign.key.empty() || !build.sign.command.empty()};
}

bool Run::is_over(std::size_t build) const {
  return std::ranges::all_of(graph.jobs_of[build],
                             [&](std::size_t job) { return !wanted(job) || outcomes[job].over(); });
}

std::vector<std::size_t> Run::tests_of(std::size_t build) const {
  return settings.until < Step::test ? std::vector<std::size_t>{} : graph.tests_of(build);
}

const engine::Outcome* Run::outcome(std::size_t build, Step step) const {
  const auto job = graph.find(build, step);
  return job && wanted(*job) ? &outcomes[*job] : nullptr;
}

const engine::Outcome* Run::used_outcome(std::size_t build, Step step) const {
  const engine::Outcome* own = outcome(build, step);
  if (own == nullptr || !own->succeeded()) return own;
  const auto other = find_reusable_wheel(graph, outcomes, *graph.find(build, step));
  return other ? &outcomes[*other] : own;
}

jobs::Facts facts_of(const engine::Outcome& outcome) {
  return outcome.result.facts.get<std::optional<jobs::Facts>>().value_or(jobs::Facts{});
}

Verdict verdict_of(const engine::Outcome& outcome, Step step) {
  if (outcome.state == engine::State::failed) return Verdict::failed;
  if (!outcome.succeeded()) return Verdict::running;
  if (step == Step::scan) return outcome.result.output.get<jobs::ScanJob::Output>().verdict;
  return outcome.result.output.get<jobs::TestJob::Output>().verdict;
}

fs::path state_file(const fs::path& run_folder) {
  return run_folder / "state.json";
}

void save_state(const Run& run) {
  Run hidden = run;
  for (engine::Job& job : hidden.graph.jobs) hide_secrets_of(job);
  Json json = hidden;
  json["secrets"] = secret_names();
  json["format"] = state_format;
  write_file(state_file(run.folder), compact_json(json));
}

Run load_state(const fs::path& run_folder) {
  const fs::path file = state_file(run_folder);
  const Json json = read_json(file);
  const int format = json.value("format", 0);
  if (format > state_format) throw Error("the run was written by a newer felloe", "upgrade felloe");
  if (format == state_format) return within(file.string(), [&] { return revealed_run(json); });
  // Slurm's jobs go on with the program that submitted them, and write in that program's format.
  if (json.value("on_slurm", false)) {
    throw Error("an older felloe submitted this run to Slurm",
                fmt::format("run `status` with that program, which is {}", run_folder / "felloe"));
  }
  return within(file.string(), [&] { return run_from_format_1(json); });
}

}  // namespace felloe::run
