#include "run/format_1.hpp"

#include <algorithm>

#include "jobs/job_types.hpp"
#include "recipe/build_json.hpp"
#include "scan/scan.hpp"

namespace felloe::run {

namespace {

// A result of format 1. Several of its texts hold JSON or lists.
class OldResult {
 public:
  explicit OldResult(const Json& json)
      : outputs_(json.at("outputs")), trees_(json.at("trees")), notes_(json.at("notes")) {}

  Json output(Step step) const {
    switch (step) {
      case Step::environment:
        return jobs::EnvironmentJob::Output{outputs_.get<Variables>(), outputs_.value("image", "")};
      case Step::dependencies:
        return jobs::DependenciesJob::Output{outputs_.value("entry", ""), tree("prefix")};
      case Step::sdist:
        break;  // format 1 had no such step
      case Step::compile:
        return jobs::CompileJob::Output{.wheel = wheel(), .extras = tree("extras")};
      case Step::finish:
        return finish_output();
      case Step::scan:
        return scan_output();
      case Step::test:
        return test_output();
    }
    return nullptr;
  }

  Strings trees() const {
    Strings digests;
    for (const auto& [name, digest] : trees_.items()) digests.push_back(digest.text());
    return digests;
  }

  jobs::Facts facts() const {
    jobs::Facts facts{.pins = parsed_note("pins", Json::object()).get<tools::PinTable>()};
    const Strings counts = split_words(notes_.value("ccache", ""));
    if (counts.size() == 2)
      facts.ccache = {parse_number(counts[0]).value_or(0), parse_number(counts[1]).value_or(0)};
    return facts;
  }

 private:
  std::string tree(std::string_view name) const { return trees_.value(name, ""); }

  Json parsed_note(std::string_view name, const Json& absent) const {
    const std::string text = notes_.value(name, "");
    return text.empty() ? absent : parse_json(text, fmt::format("a job's {}", name));
  }

  jobs::StoredFile wheel() const {
    return {outputs_.value("wheel", ""), notes_.value("sha256", ""),
            parse_number(notes_.value("size", "")).value_or(0), tree("wheel")};
  }

  jobs::FinishJob::Output finish_output() const {
    return {.wheel = wheel(),
            .tag = outputs_.value("tag", ""),
            .needs_libstdcxx = outputs_.contains("c++"),
            .bundled = parsed_note("bundled", Json::array()).get<std::vector<BundledLibrary>>(),
            .gpu_targets = split_words(notes_.value("gpu targets", "")),
            .symbols = tree("symbols"),
            .extras = tree("extras"),
            .stubs = tree("stubs")};
  }

  Json scan_output() const {
    if (!notes_.contains("findings")) return jobs::ScanJob::Output{};
    const scan::ScanResult scanned = scan::from_json(parsed_note("findings", nullptr));
    return jobs::ScanJob::Output{scanned.wheel,
                                 scanned.passed() ? Verdict::passed : Verdict::failed,
                                 parsed_note("findings", nullptr).at("findings")};
  }

  jobs::TestJob::Output test_output() const {
    return {.verdict = outputs_.value("result", Verdict::pending),
            .reason = outputs_.value("reason", ""),
            .runner = notes_.value("runner", ""),
            .runtime = parsed_note("runtime", nullptr).get<std::optional<RuntimeFacts>>()};
  }

  const Json& outputs_;
  const Json& trees_;
  const Json& notes_;
};

// Format 1 kept only the variant's whole name, which is its labels joined by hyphens.
BuildId id_of(const Json& build) {
  Variant variant{.target = build.at("platform").get<Target>(),
                  .accelerator = build.at("accelerator").get<Accelerator>(),
                  .axes = build.at("axes").get<Variables>(),
                  .labels = split(build.at("variant").text(), "-")};
  variant.axes.erase("python");
  variant.axes.erase("platform");
  if (variant.labels.empty()) fail("a build has no variant");
  variant.platform_label = variant.labels.front();
  variant.labels.erase(variant.labels.begin());
  return {build.at("python").get<Interpreter>(), variant};
}

RunBuild build_of(const Json& entry) {
  const Json old = parse_json(entry.at("build").text(), "a stored build");
  const Json& origin = entry.at("origin");
  RunBuild build{.id = id_of(old),
                 .folder = old.at("folder").text(),
                 .settings = old.at("settings"),
                 .origin = {.commit = origin.at(0).text(),
                            .branch = origin.at(1).text(),
                            .url = origin.at(2).text(),
                            .dirty = origin.at(4).get<bool>(),
                            .digest = origin.at(3).text()}};
  build.sign = {.key = build.settings.value("sign.key", ""),
                .public_key = build.settings.value("sign.public-key", ""),
                .builder = build.settings.value("sign.builder", "")};
  build.symbols.store = build.settings.value("symbols.store", "");
  for (const char* key : {"sign.key", "sign.public-key", "sign.builder"}) build.settings.erase(key);
  return build;
}

// Only the jobs that were made ready for another machine can run again, and so get a spec.
void add_spec(engine::Job& job, const Json& old_spec, const BuildId& id) {
  if (!old_spec.contains("recipe tree")) return;
  recipe::Build build{.id = id};
  recipe::read_settings(parse_json(old_spec.at("build").text(), "a job's build").at("settings"),
                        build);
  job.spec = jobs::with_job_type(job.step, [&]<typename Job>(Job) {
    auto spec = Job::spec_of(build);
    if constexpr (requires { spec.setup; })
      spec.setup.source.project = old_spec.value("project", "");
    return Json(spec);
  });

  jobs::Placement placement{.secrets = build.environment.secrets,
                            .recipe_tree = old_spec.at("recipe tree").text()};
  if (old_spec.contains("tree")) placement.source = {.tree = old_spec.at("tree").text()};
  job.placement = placement;
}

engine::Job job_of(const Json& old, const std::vector<engine::Job>& earlier, const BuildId& id) {
  engine::Job job{.name = old.at("name").text(),
                  .step = old.at("step").get<Step>(),
                  .exclusive = old.at("exclusive").text(),
                  .timeout = old.at("timeout").get<double>()};
  for (const std::size_t need : old.at("needs").get<std::vector<std::size_t>>()) {
    if (need >= earlier.size()) fail("a job needs a later one");
    if (earlier[need].step == Step::scan) {
      job.gates.push_back(need);
    } else {
      job.needs.push_back(need);
    }
  }
  add_spec(job, old.at("spec"), id);
  return job;
}

}  // namespace

engine::Outcome outcome_from_format_1(const Json& json, Step step) {
  // Only the result has changed.
  Json unchanged = json;
  unchanged.erase("result");
  auto outcome = unchanged.get<engine::Outcome>();
  const OldResult result(json.at("result"));
  outcome.result = {.trees = result.trees(),
                    .facts = result.facts(),
                    .warnings = json.at("result").at("warnings").get<Strings>()};
  const bool has_output =
      outcome.succeeded() || (outcome.state == engine::State::failed && step >= Step::scan);
  if (has_output) outcome.result.output = result.output(step);
  return outcome;
}

Run run_from_format_1(const Json& json) {
  Run run{.id = json.at("id").text(),
          .project = json.at("project").text(),
          .command = json.at("command").text(),
          .folder = json.at("folder").text(),
          .recipe_folder = json.at("recipe_folder").text(),
          .started = json.at("started").get<double>(),
          .settings = json.get<RunSettings>()};
  run.graph.owners = json.at("owners").get<std::vector<std::size_t>>();
  for (const Json& entry : json.at("builds")) {
    run.builds.push_back(build_of(entry));
    std::vector<std::size_t>& own = run.graph.jobs_of.emplace_back();
    for (const auto& [step, job] : entry.at("jobs").items()) own.push_back(job.get<std::size_t>());
    std::ranges::sort(own);
  }
  for (const Json& old : json.at("jobs")) {
    const std::size_t index = run.graph.jobs.size();
    const BuildId& id = run.builds.at(run.graph.owners.at(index)).id;
    run.graph.jobs.push_back(job_of(old, run.graph.jobs, id));
    run.outcomes.push_back(
        outcome_from_format_1(json.at("outcomes").at(index), run.graph.jobs.back().step));
  }
  return run;
}

}  // namespace felloe::run
