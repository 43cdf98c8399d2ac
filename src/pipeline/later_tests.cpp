#include "pipeline/later_tests.hpp"

#include <algorithm>

#include "base/json.hpp"
#include "linkage/elf/policy.hpp"
#include "pipeline/delivery.hpp"
#include "pipeline/driver.hpp"
#include "pipeline/jobs.hpp"
#include "pipeline/records.hpp"
#include "pipeline/shared_store.hpp"
#include "provenance/signing.hpp"
#include "recipe/build_json.hpp"
#include "recipe/values.hpp"
#include "store/cache.hpp"
#include "wheel/wheel.hpp"

namespace felloe::pipeline {
namespace {

using engine::State;

bool has_passed(const engine::Outcome& outcome) {
  const Variables& outputs = outcome.result.outputs;
  return outcome.succeeded() && (!outputs.contains("result") || outputs.at("result") == "passed");
}

// Completes a portable spec for this machine.
void settle_here(engine::Job& job, const SharedStore& shared, const Run& run, bool offline) {
  for (const char* tree : {"tree", "recipe tree"}) {
    if (job.spec.contains(tree)) shared.fetch_tree(job.spec[tree]);
  }
  const fs::path folder = run.folder / "recipes" / store::short_key(job.spec.at("recipe tree"));
  store::check_out(store::load_tree(job.spec["recipe tree"]), folder);
  job.spec["recipe folder"] = folder;
  job.spec["lock file"] = fs::exists(folder / ".felloe.lock") ? folder / ".felloe.lock" : "";
  job.spec["offline"] = offline ? "yes" : "";
  recipe::Build build = recipe::decode(job.spec.at("build"));
  // Data is on this machine, so a relative path starts where the user is.
  for (std::string& entry : build.test.data) {
    const auto [name, path] = data_folder(replace_all(entry, "{recipe}", "."), fs::current_path());
    if (!contains(entry, "{env:")) entry = name + "=" + path.string();
  }
  job.spec["build"] = recipe::encode(build);
}

// The oldest that it claims.
std::string platform_of(const wheel::WheelName& name) {
  std::optional<linkage::Policy> oldest;
  for (const std::string& tag : name.platform_tags) {
    const auto policy = linkage::find_policy(tag);
    if (policy && (!oldest || policy->rank() < oldest->rank())) oldest = policy;
  }
  return oldest                           ? oldest->tag()
         : name.platform_tags[0] == "any" ? "linux_" + host_architecture()
                                          : name.platform_tags[0];
}

// Without a record, the wheel's name must tell its variant.
std::string variant_of(const fs::path& wheel, const ProjectOptions& options) {
  const auto name = wheel::WheelName::parse(wheel.filename().string());
  std::string recorded;
  if (const auto record = provenance::find_build_record(wheel))
    recorded = read_json(*record).value("build", "");
  ProjectOptions looking = options;
  looking.read_only = true;
  Strings variants;
  const Project project(looking);
  for (const int strictness : {3, 2, 1, 0}) {
    for (const recipe::Build& build : project.builds()) {
      const std::vector<bool> fits{true, build.platform == platform_of(name),
                                   build.wheel.local_version.empty()
                                       ? !contains(name.version, "+")
                                       : name.version.ends_with("+" + build.wheel.local_version),
                                   recorded.ends_with("-" + build.variant)};
      if (fits[strictness] && (strictness != 2 || fits[1]) && !has(variants, build.variant))
        variants.push_back(build.variant);
    }
    if (!variants.empty()) break;
  }
  if (variants.size() != 1) {
    throw Error(
        fmt::format("{} could be any of the variants {}", wheel.filename(), join(variants, ", ")),
        "choose one with --only", ExitCode::usage);
  }
  return variants[0];
}

void add_to_record(const Run& run, const fs::path& wheel) {
  const auto file = provenance::find_build_record(wheel);
  if (!file) return;
  Json record = read_json(*file);
  if (record.value("wheel", Json::object()).value("sha256", "") != run.note(0, "finish", "sha256"))
    return;
  Json::Array& tests = record["tests"].elements();
  for (std::size_t build = 0; build < run.reports.size(); ++build) {
    if (!has({"passed", "failed"}, run.reports[build].result)) continue;
    const auto same = std::find_if(tests.begin(), tests.end(), [&](const Json& test) {
      return test.value("build", "") == run.graph.builds[build].id;
    });
    if (same != tests.end()) tests.erase(same);
    tests.push_back(test_record(run, build));
  }
  write_file(*file, pretty_json(record));
}

}  // namespace

Run test_shared_run(const store::ActiveRun& active, const std::string& store, const std::string& id,
                    const ProjectOptions& options, const Execution& execution, bool again) {
  const SharedStore shared(store);
  Run run =
      shared.load(id, [&](const std::string& build) { return options.selection.admits(build); });
  run.folder = active.folder();
  run.command = fmt::format("felloe test --store {} --run {}", shell_quote(store), id);
  std::vector<std::pair<std::size_t, std::string>> started;
  for (std::size_t index = 0; index < run.graph.jobs.size(); ++index) {
    engine::Job& job = run.graph.jobs[index];
    engine::Outcome& outcome = run.outcomes[index];
    const std::size_t build = run.graph.owners[index];
    const bool portable = !job.spec.empty();
    job.spec.insert({{"lock file", ""},
                     {"choices", cache_entry("choices", "tests")},
                     {"locking", "yes"},
                     {"offline", ""},
                     {"refresh", ""}});
    job.inputs = {{"job", job.name}};
    job.always = true;
    if (outcome.state == State::done) outcome.state = State::cached;
    if (!outcome.over()) outcome.state = State::cancelled;  // it is still being built
    const bool due = job.step == "scan" ? !has_passed(outcome)
                                        : again || !has_passed(*run.outcome(build, "test"));
    if (!portable || !due) continue;
    for (const auto& [name, tree] : run.outcome(build, "finish")->result.trees) {
      if (name != "symbols" || job.step == "scan") shared.fetch_tree(tree);
    }
    settle_here(job, shared, run, options.offline);
    outcome = {};
    if (job.step != "environment") started.emplace_back(build, job.step);
  }
  Execution recording = execution;
  recording.changed = [&] {
    std::erase_if(started, [&](const auto& item) {
      const engine::Outcome& outcome = *run.outcome(item.first, item.second);
      if (outcome.state == State::failed || has_passed(outcome))
        shared.put_outcome(run, item.first, item.second);
      return outcome.over();
    });
  };
  run_here(run, recording);
  Delivery(run, {}).update();
  return run;
}

Run test_loose_wheel(const fs::path& wheel, ProjectOptions options, const Execution& execution) {
  const wheel::WheelName name = wheel::Wheel::open(wheel).name();
  Strings& pythons = options.selection.pythons;
  for (const std::string& python : pythons.empty() ? recipe::supported_pythons() : Strings{}) {
    if (pythons.empty() && wheel_suits(name.file_name(), python)) pythons.push_back(python);
  }
  if (pythons.empty())
    throw Error(fmt::format("{} is for no Python that felloe supports", wheel), "",
                ExitCode::usage);
  options.for_wheels = true;
  options.selection.only = {"cp3*-" + variant_of(wheel, options)};
  Driver driver(options, {.command = "felloe test " + shell_quote(wheel.string())});
  Run& run = driver.run();
  const recipe::Platform platform = recipe::parse_platform(platform_of(name));
  engine::Outcome finished{
      State::cached, "", {.outputs = {{"tag", platform.tag}, {"loose", "yes"}, {"c++", "yes"}}}};
  keep_wheel(finished.result, wheel);
  for (std::size_t index = 0; index < run.graph.jobs.size(); ++index) {
    engine::Job& job = run.graph.jobs[index];
    recipe::Build build = recipe::decode(job.spec.at("build"));
    if (job.step != "test" && (job.step != "environment" || build.environment.kind != "container"))
      run.outcomes[index] = finished;
    if (job.step != "test") continue;
    if (!wheel_suits(name.file_name(), build.python))
      throw Error(fmt::format("Python {} cannot install {}", build.python, wheel), "",
                  ExitCode::usage);
    build.platform = platform.tag;
    if (platform.glibc.empty()) build.test.runtime = "native";
    job.spec["build"] = recipe::encode(build);
    job.always = true;
  }
  driver.execute(execution);
  Delivery(run, {}).update();
  add_to_record(run, wheel);
  return run;
}

}  // namespace felloe::pipeline
