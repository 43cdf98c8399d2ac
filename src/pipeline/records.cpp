#include "pipeline/records.hpp"

#include <ctime>
#include <set>

#include "base/embedded.hpp"
#include "base/encoding.hpp"
#include "base/json.hpp"
#include "base/log.hpp"
#include "engine/scheduler.hpp"
#include "recipe/build_json.hpp"
#include "store/tree.hpp"
#include "tools/pins.hpp"

namespace felloe::pipeline {
namespace {

constexpr int record_format = 1;

Json parsed_note(const Run& run, std::size_t build, const std::string& step,
                 const std::string& name, Json absent) {
  const std::string text = run.note(build, step, name);
  return text.empty() ? std::move(absent) : parse_json(text, "a job's " + name);
}

// "NAME==VERSION=BUILD[sha256=HASH]", or "NAME==VERSION --hash=...".
Json package_of(const std::string& pin, bool conda) {
  const auto [name, rest] =
      split_once(pin, "==").value_or(std::pair{std::string_view(pin), std::string_view()});
  const Strings fields = split_lists({std::string(rest)}, "=[]");
  Json package{{"name", name}, {"version", fields.empty() ? "" : fields[0]}};
  if (conda && fields.size() == 4) package.update({{"build", fields[1]}, {"sha256", fields[3]}});
  return package;
}

Json packages_of(const Run& run, std::size_t build, bool conda) {
  std::set<std::string> pins;
  for (const char* step : {"dependencies", "compile"}) {
    for (const auto& [request, list] :
         parsed_note(run, build, step, "pins", Json::object()).get<tools::PinTable>()) {
      if (request.starts_with("conda ") == conda) pins.insert(list.begin(), list.end());
    }
  }
  Json packages = Json::array();
  for (const std::string& pin : pins) packages.push_back(package_of(pin, conda));
  return packages;
}

// Those of every build that has these very bytes, as the Pythons of an abi3 wheel do.
Json tests_of(const Run& run, std::size_t build) {
  Json tests = Json::array();
  for (std::size_t other = 0; other < run.reports.size(); ++other) {
    const engine::Outcome* test = run.outcome(other, "test");
    if (test == nullptr || !test->succeeded() ||
        run.reports[other].sha256 != run.reports[build].sha256)
      continue;
    tests.push_back(test_record(run, other));
  }
  return tests;
}

// The folders of the symbol store that belong to the wheel: "buildid/ID", or "NAME.pdb/KEY".
std::set<std::string> symbols_of(const Run& run, std::size_t build) {
  const engine::Outcome* finish = run.outcome(build, "finish");
  std::set<std::string> folders;
  if (finish == nullptr || !finish->result.trees.contains("symbols")) return folders;
  for (const auto& [path, entry] : store::load_tree(finish->result.trees.at("symbols"))) {
    const Strings parts = split(path, "/");
    if (parts.size() > 2) folders.insert(parts[0] + "/" + parts[1]);
  }
  return folders;
}

std::string time_text(double seconds) {
  return utc_text(static_cast<std::time_t>(seconds));
}

Json job_record(const Run& run, std::size_t index) {
  const engine::Outcome& outcome = run.outcomes[index];
  const engine::Job& job = run.graph.jobs[index];
  const std::string_view state = outcome.state == engine::State::done ? "ran"
                                 : outcome.state == engine::State::blocked
                                     ? "skipped"
                                     : engine::state_name(outcome.state);
  Json record{{"name", job.name},
              {"step", job.step},
              {"result", state},
              {"reasons", outcome.reasons},
              {"start", std::max(0.0, outcome.started - run.started)},
              {"seconds", std::max(0.0, outcome.seconds())},
              {"cores", outcome.cores}};
  if (outcome.attempts > 0) record["log"] = engine::log_of(run.folder, job).string();
  if (const auto use = ccache_use(outcome))
    record["ccache"] = {{"hits", use->hits}, {"misses", use->misses}};
  return record;
}

}  // namespace

Json public_settings(const recipe::Build& build) {
  recipe::Build shown = build;
  shown.sign = {};
  shown.authenticode.command = shown.symbols.upload_command = "";
  return parse_json(mask_secrets(compact_json(recipe::settings_json(shown))), "the recipe");
}

std::optional<CacheUse> ccache_use(const engine::Outcome& outcome) {
  if (outcome.state != engine::State::done || !outcome.result.notes.contains("ccache"))
    return std::nullopt;
  const Strings numbers = split_words(outcome.result.notes.at("ccache"));
  return CacheUse{parse_number(numbers.at(0)).value_or(0), parse_number(numbers.at(1)).value_or(0)};
}

double seconds_of(const Run& run, std::size_t build) {
  double seconds = 0;
  for (const auto& [step, job] : run.graph.jobs_of[build])
    seconds += std::max(0.0, run.outcomes[job].seconds());
  return seconds;
}

Strings warnings_of(const Run& run, std::size_t build) {
  Strings warnings;
  for (const std::string& step : steps()) {
    if (const engine::Outcome* outcome = run.outcome(build, step))
      extend(warnings, outcome->result.warnings);
  }
  return warnings;
}

Json test_record(const Run& run, std::size_t build) {
  const engine::Outcome& test = *run.outcome(build, "test");
  return {{"build", run.graph.builds[build].id},
          {"result", test.succeeded() ? test.result.outputs.at("result") : "failed"},
          {"runner", run.note(build, "test", "runner")},
          {"runtime", parsed_note(run, build, "test", "runtime", nullptr)}};
}

Json build_record(const Run& run, std::size_t build) {
  const BuildReport& report = run.reports[build];
  const Origin& origin = run.origins[build];
  Json recipe = {{"matrix", run.graph.builds[build].axes}};
  recipe.update(public_settings(run.graph.builds[build]));
  const Variables& environment = run.outcome(build, "environment")->result.outputs;
  Json record{{"format", record_format},
              {"build", run.graph.builds[build].id},
              {"run", run.id},
              {"felloe", felloe_version()},
              {"wheel",
               {{"name", report.wheel.filename().string()},
                {"sha256", report.sha256},
                {"size", report.size}}},
              {"source",
               {{"commit", origin.commit},
                {"branch", origin.branch},
                {"url", origin.url},
                {"dirty", origin.dirty},
                {"digest", origin.digest}}},
              {"recipe", recipe},
              {"toolchain", packages_of(run, build, true)},
              {"requirements", packages_of(run, build, false)},
              {"bundled", parsed_note(run, build, "finish", "bundled", Json::array())},
              {"gpu_targets", split_words(run.note(build, "finish", "gpu targets"))},
              {"symbols", symbols_of(run, build)},
              {"scanned", !run.note(build, "scan", "findings").empty()},
              {"findings", parsed_note(run, build, "scan", "findings", Json::object())
                               .value("findings", Json::array())},
              {"tests", tests_of(run, build)},
              {"warnings", warnings_of(run, build)}};
  if (environment.contains("image")) record["image"] = environment.at("image");
  return record;
}

Json run_record(const Run& run) {
  Json builds = Json::array();
  for (std::size_t i = 0; i < run.reports.size(); ++i) {
    const recipe::Build& build = run.graph.builds[i];
    const BuildReport& report = run.reports[i];
    Json entry{{"id", build.id},
               {"python", build.python},
               {"variant", build.variant},
               {"result", report.result.empty() ? "running" : report.result},
               {"seconds", seconds_of(run, i)},
               {"runtime", parsed_note(run, i, "test", "runtime", nullptr)},
               {"warnings", warnings_of(run, i)}};
    if (!report.wheel.empty()) {
      entry.update({{"wheel", report.wheel.generic_string()},
                    {"sha256", report.sha256},
                    {"size", report.size},
                    {"tag", report.tag}});
    }
    if (!report.record.empty()) entry["record"] = report.record.generic_string();
    if (!report.reason.empty())
      entry[report.result == "failed" ? "error" : "reason"] = report.reason;
    if (report.result == "failed")
      entry["findings"] =
          parsed_note(run, i, "scan", "findings", Json::object()).value("findings", Json::array());
    builds.push_back(std::move(entry));
  }
  Json jobs = Json::array();
  double ended = run.started;
  for (std::size_t i = 0; i < run.outcomes.size(); ++i) {
    if (run.wanted(i)) jobs.push_back(job_record(run, i));
    ended = std::max(ended, run.outcomes[i].ended);
  }
  return {{"format", record_format},
          {"run", run.id},
          {"felloe", felloe_version()},
          {"project", run.project},
          {"recipe_folder", run.recipe_folder.string()},
          {"started", time_text(run.started)},
          {"seconds", ended - run.started},
          {"builds", builds},
          {"jobs", jobs}};
}

}  // namespace felloe::pipeline
