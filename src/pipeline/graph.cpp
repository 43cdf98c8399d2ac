#include "pipeline/graph.hpp"

#include <algorithm>
#include <set>

#include "base/hash.hpp"
#include "engine/results.hpp"
#include "pipeline/options.hpp"
#include "recipe/build_json.hpp"
#include "recipe/values.hpp"
#include "repair/built_libraries.hpp"
#include "wheel/name.hpp"

namespace felloe::pipeline {
namespace {

using engine::Job;
using recipe::Build;

constexpr double housekeeping_timeout = 2 * 3600;

unsigned affects_bit(const std::string& step) {
  return 1U << static_cast<unsigned>(std::ranges::find(steps(), step) - steps().begin());
}

Strings batch_arguments(const std::string& step, const Build& build) {
  const recipe::Slurm& slurm = build.slurm;
  Variables wanted{{"partition", slurm.partition}};
  if (step == "test") {
    const std::string gpus =
        slurm.test_gpus.empty() && build.test.needs == "gpu" ? "1" : slurm.test_gpus;
    wanted = {{"partition", slurm.test_partition.empty() ? slurm.partition : slurm.test_partition},
              {"cpus-per-task", slurm.test_cores},
              {"mem", slurm.test_memory},
              {"gres", gpus}};
  } else if (step == "dependencies" || step == "compile") {
    wanted.insert({{"cpus-per-task", slurm.cores}, {"mem", slurm.memory}, {"gres", slurm.gpus}});
  }
  Strings arguments;
  for (const auto& [name, value] : wanted) {
    if (!value.empty() && value != "0")
      arguments.push_back(fmt::format("--{}={}{}", name, name == "gres" ? "gpu:" : "", value));
  }
  extend(arguments, slurm.args);
  return arguments;
}

// The job sees only what its key holds.
Job make_job(const std::string& step, const Build& whole) {
  Build build = recipe::restricted(whole, affects_bit(step));
  const bool runs_user_code = step == "compile" || step == "test";
  if (!runs_user_code) {
    build.id = build.variant = "";
    std::erase_if(build.axes,  // the wheel is checked against this one
                  [&](const auto& axis) { return step != "finish" || axis.first != "compiler"; });
    if (step != "finish" || build.repair.from_wheels.empty()) build.python.clear();
  }
  if (step != "compile") build.version_matches.clear();
  // The oldest runtime is conda's, whatever built the wheel.
  if (step == "test" && build.environment.kind == "container" && build.test.runtime == "oldest") {
    build.environment = {.pass = build.environment.pass, .secrets = build.environment.secrets};
  }
  build.source.git.clear();  // it may hold a password
  build.sign = {};
  build.symbols.upload_command.clear();
  build.slurm = {};
  build.publish = {};
  build.ci = {};
  Job job{.name = step + " " +
                  (step == "environment" || step == "dependencies" ? whole.variant : whole.id),
          .step = step,
          .spec = {{"build", recipe::encode(build)}},
          .inputs = {{"python", build.python},
                     {"platform", build.platform},
                     {"accelerator", build.accelerator}},
          .timeout = std::clamp(recipe::parse_duration(whole.compile.timeout), 600.0,
                                housekeeping_timeout),
          .batch_arguments = batch_arguments(step, whole)};
  for (const auto& [key, value] : recipe::settings_affecting(build, affects_bit(step)))
    job.inputs[key] = sha256(value).hex();
  for (const auto& [axis, value] : build.axes) job.inputs[axis] = value;
  for (const auto& [pattern, matched] : build.version_matches)
    job.inputs["version " + pattern] = matched;
  return job;
}

class Planner {
 public:
  Planner(Project& project, const std::string& until)
      : project_(project), last_(affects_bit(until)) {}

  void add(const Build& build) {
    check_options(build);
    const auto signer = code_signer(build, project_.recipe().folder);
    if (last_ >= affects_bit("finish") &&
        !(build.authenticode.key + build.authenticode.certificate + build.authenticode.command)
             .empty())
      within(build.id + ": [authenticode]", [&] { signer->check_options(); });
    graph_.builds.push_back(build);
    graph_.jobs_of.emplace_back();
    Job environment = make_job("environment", build);
    environment.always = build.environment.kind != "conda" || !build.environment.setup.empty() ||
                         !build.environment.toolkit.empty();
    add_job(environment, {}, true);
    if (!build.dependencies.command.empty()) {
      Job dependencies = make_job("dependencies", build);
      dependencies.timeout = recipe::parse_duration(build.dependencies.timeout);
      dependencies.parallel = true;
      add_job(dependencies, {"environment"}, true);
    }
    add_compile(build);
    add_job(make_job("finish", build), {"environment", "dependencies", "compile"});
    if (build.scan.enabled) add_job(make_job("scan", build), {"finish"});
    Job test = make_job("test", build);
    test.timeout = recipe::parse_duration(build.test.timeout);
    if (build.test.needs == "gpu") test.exclusive = "gpu";
    add_job(test, {"environment", "finish", "scan"});
  }

  Graph graph() && { return std::move(graph_); }

 private:
  // A variant's first Python goes ahead, so that the others find its objects in ccache, or take
  // its wheel whole. Where the stable ABI may begin at a later Python, each waits for the last.
  void add_compile(const Build& build) {
    Job job = make_job("compile", build);
    job.spec["included data"] = job.inputs["the data of repair.include"] =
        join(repair::built_data_sources(os_of(build), build.repair.include), "\n");
    job.timeout = recipe::parse_duration(build.compile.timeout);
    job.parallel = true;
    if (build.environment.in_place || build.compile.keep_dir)
      job.exclusive = build.environment.in_place ? "in place" : "folder " + build.variant;
    std::vector<std::size_t>& earlier = compiles_[build.variant];
    const bool chained = project_.facts(build.source).mentions_stable_abi ||
                         contains(job.spec["build"], "py-api") ||
                         contains(job.spec["build"], "limited");
    if (!earlier.empty()) job.after = chained ? earlier : std::vector{earlier.front()};
    earlier.push_back(graph_.jobs.size());
    add_job(job, {"environment", "dependencies"});
  }

  void add_job(Job job, const Strings& needed_steps, bool shared = false) {
    if (affects_bit(job.step) > last_) return;
    std::map<std::string, std::size_t>& own = graph_.jobs_of.back();
    std::string identity = engine::key_of(job.step, job.inputs);
    for (const std::string& step : needed_steps) {
      if (!own.contains(step)) continue;
      job.needs.push_back(own[step]);
      identity += " " + std::to_string(own[step]);
    }
    const recipe::Source& source = graph_.builds.back().source;
    identity +=
        join({source.git, source.ref, join(source.include, " "), join(source.exclude, " ")}, "\n");
    const auto [known, added] = shared_.emplace(shared ? identity : job.name, graph_.jobs.size());
    own[job.step] = known->second;
    if (!added) return;
    if (!names_.insert(job.name).second) job.name = job.step + " " + graph_.builds.back().id;
    graph_.jobs.push_back(std::move(job));
    graph_.owners.push_back(graph_.builds.size() - 1);
  }

  Project& project_;
  unsigned last_;
  Graph graph_;
  std::map<std::string, std::size_t> shared_;
  std::set<std::string> names_;
  std::map<std::string, std::vector<std::size_t>> compiles_;  // by variant
};

}  // namespace

const Strings& steps() {
  static const Strings all{"environment", "dependencies", "compile", "finish", "scan", "test"};
  return all;
}

std::string parse_step(const std::string& name) {
  std::string step = name == "build" ? "compile" : name == "repair" ? "finish" : name;
  if (!has(steps(), step))
    throw Error(fmt::format("there is no step \"{}\"", name),
                "the steps are " + join(steps(), ", "), ExitCode::usage);
  return step;
}

Graph plan_graph(Project& project, const std::string& until) {
  Planner planner(project, until);
  for (const Build& build : project.builds()) planner.add(build);
  return std::move(planner).graph();
}

bool wheel_suits(const std::string& file_name, const std::string& python) {
  const auto name = wheel::WheelName::parse(file_name);
  const std::string own = recipe::python_tag(recipe::python_number(python));
  if (has(name.abi_tags, recipe::python_tag(python))) return has(name.python_tags, own);
  const bool stable = has(name.abi_tags, python.ends_with('t') ? "abi3t" : "abi3");
  return std::ranges::any_of(name.python_tags, [&](const std::string& tag) {
    const bool not_newer = tag.size() > 2 && tag[2] == '3' &&
                           parse_number(tag.substr(3)).value_or(0) <= parse_number(own.substr(3));
    if (stable) return tag.starts_with("cp") && not_newer;
    return has(name.abi_tags, "none") && (tag == own || (tag.starts_with("py") && not_newer));
  });
}

std::optional<std::size_t> find_reusable_wheel(const std::vector<Job>& jobs,
                                               const std::vector<engine::Outcome>& outcomes,
                                               std::size_t index) {
  const auto but_python = [&](std::size_t job) {
    Variables inputs = engine::all_inputs(jobs, outcomes, job);
    inputs.erase("python");
    return inputs;
  };
  for (const std::size_t other : jobs[index].after) {
    const Variables& outputs = outcomes[other].result.outputs;
    if (outcomes[other].succeeded() && outputs.contains("wheel") &&
        wheel_suits(outputs.at("wheel"), jobs[index].inputs.at("python")) &&
        but_python(other) == but_python(index)) {
      return other;
    }
  }
  return std::nullopt;
}

}  // namespace felloe::pipeline
