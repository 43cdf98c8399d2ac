#include "run/graph.hpp"

#include <algorithm>
#include <set>

#include "diff/earlier_wheel.hpp"
#include "jobs/job_types.hpp"

namespace felloe::run {

namespace {

using engine::Job;
using recipe::Build;

// For the steps that have no timeout key. They follow build.timeout between these limits.
constexpr double shortest_timeout = 600;
constexpr double longest_timeout = 2 * 3600;

Strings slurm_arguments(Step step, const Build& build, const std::string& stage = {}) {
  const recipe::Slurm& slurm = build.slurm;
  std::string partition = slurm.partition;
  std::string cluster = slurm.cluster;
  std::string cores, memory, gpus;
  if (step == Step::test) {
    if (!slurm.test_cluster.empty()) cluster = slurm.test_cluster;
    if (!slurm.test_partition.empty()) partition = slurm.test_partition;
    cores = slurm.test_cores;
    memory = slurm.test_memory;
    gpus = slurm.test_gpus.empty() && build.test_of(stage).needs_gpu() ? "1" : slurm.test_gpus;
  } else if (step == Step::dependencies || step == Step::compile) {
    cores = slurm.cores;
    memory = slurm.memory;
    gpus = slurm.gpus;
  }

  Strings arguments;
  const auto add = [&](const std::string& option, const std::string& value) {
    if (!value.empty() && value != "0") arguments.push_back(option + value);
  };
  add("--cpus-per-task=", cores);
  add("--gres=gpu:", gpus);
  add("--mem=", memory);
  add("--partition=", partition);
  add("--clusters=", cluster);
  extend(arguments, slurm.args);
  return arguments;
}

template <typename JobType>
Job make_job(const Build& build, const std::string& subject) {
  return {.name = fmt::format("{} {}", JobType::step, subject),
          .step = JobType::step,
          .spec = JobType::spec_of(build),
          .timeout = std::clamp(build.timeouts.compile.seconds, shortest_timeout, longest_timeout),
          .batch_arguments = slurm_arguments(JobType::step, build)};
}

class Planner {
 public:
  explicit Planner(Step until) : until_(until) {}

  void add(const Build& build) {
    graph_.jobs_of.emplace_back();
    add_environment(build);
    if (!build.dependencies.command.empty()) add_dependencies(build);
    if (build.sdist) add_sdist(build);
    std::vector<std::size_t>& compiles = compiles_by_variant_[build.id.variant.name()];
    const std::vector<std::size_t> earlier_compiles = compiles;
    add_compile(build, compiles);
    add_finish(build, earlier_compiles);
    if (build.scan.enabled) add_scan(build);
    add_test(build);
    for (const auto& [name, stage] : build.stages) add_test_stage(build, name);
  }

  Graph take() { return std::move(graph_); }

 private:
  std::size_t current_build() const { return graph_.jobs_of.size() - 1; }

  // The current build's jobs of those steps, as far as it has them.
  std::vector<std::size_t> jobs_of(std::initializer_list<Step> steps) const {
    std::vector<std::size_t> found;
    for (const Step step : steps) {
      if (const auto job = graph_.find(current_build(), step)) found.push_back(*job);
    }
    return found;
  }

  void add_environment(const Build& build) {
    Job job = make_job<jobs::EnvironmentJob>(build, build.id.variant.name());
    job.always = !environment::describe(jobs::shared_setup(build).settings).is_pinned;
    add_shared(std::move(job), build);
  }

  void add_dependencies(const Build& build) {
    Job job = make_job<jobs::DependenciesJob>(build, build.id.variant.name());
    job.needs = jobs_of({Step::environment});
    job.timeout = build.timeouts.dependencies.seconds;
    job.parallel = true;
    add_shared(std::move(job), build);
  }

  // An sdist is the same for every Python, so the variant's first one makes it.
  void add_sdist(const Build& build) {
    const Build* first =
        first_with_sdist_.try_emplace(build.id.variant.name(), &build).first->second;
    if (Json(first->source.changes) != Json(build.source.changes)) first = &build;
    Job job = make_job<jobs::SdistJob>(*first, build.id.variant.name());
    job.needs = jobs_of({Step::environment, Step::dependencies});
    add_shared(std::move(job), build);
  }

  // A variant's first Python goes ahead, so that the others find its objects in ccache, or take
  // its wheel whole. CoreSharing tells when they need wait no longer.
  void add_compile(const Build& build, std::vector<std::size_t>& compiles) {
    Job job = make_job<jobs::CompileJob>(build, build.id.text());
    job.needs = jobs_of({Step::environment, Step::dependencies, Step::sdist});
    if (!compiles.empty()) job.after = {compiles.front()};
    job.timeout = build.timeouts.compile.seconds;
    job.parallel = true;
    if (build.compile.keep_dir) job.exclusive = "folder " + build.id.variant.name();
    if (build.environment.in_place) job.exclusive = "in place";
    compiles.push_back(graph_.jobs.size());
    add_own(std::move(job));
  }

  // The stable ABI may begin at any Python, and the later ones may compile side by side. Finishing
  // waits for the earlier ones, so that which wheel is taken does not depend on who was faster.
  void add_finish(const Build& build, const std::vector<std::size_t>& earlier_compiles) {
    Job job = make_job<jobs::FinishJob>(build, build.id.text());
    job.needs = jobs_of({Step::environment, Step::dependencies, Step::compile});
    if (earlier_compiles.size() > 1) job.after = earlier_compiles;
    add_own(std::move(job));
  }

  void add_scan(const Build& build) {
    Job job = make_job<jobs::ScanJob>(build, build.id.text());
    job.needs = jobs_of({Step::finish});
    // The values of secrets are in no key, and neither is what a user's scanner looks at.
    job.always = !build.environment.secrets.empty() || !build.scan.command.empty();
    // Nor is what an index has.
    const std::string& release = build.scan.last_release;
    if (!release.empty() && !diff::names_release_by_path(release)) job.always = true;
    add_own(std::move(job));
  }

  void add_test(const Build& build) {
    Job job = make_job<jobs::TestJob>(build, build.id.text());
    job.needs = jobs_of({Step::environment, Step::finish});
    job.gates = jobs_of({Step::scan});
    job.timeout = build.timeouts.test.seconds;
    if (build.test.needs_gpu()) job.exclusive = "gpu";
    add_own(std::move(job));
  }

  void add_test_stage(const Build& build, const std::string& name) {
    const recipe::TestStage& stage = build.stages.at(name);
    add_own({.name = fmt::format("test {} {}", build.id.text(), name),
             .step = Step::test,
             .spec = jobs::TestJob::spec_of(build, name),
             .needs = jobs_of({Step::environment, Step::finish}),
             .gates = jobs_of({Step::scan, Step::test}),
             .exclusive = stage.test.needs_gpu() ? "gpu" : "",
             .timeout = stage.timeout.seconds,
             .batch_arguments = slurm_arguments(Step::test, build, name),
             .stage = name});
  }

  // Builds share a job where it has the same spec, the same needs and the same source.
  void add_shared(Job job, const Build& build) {
    if (job.step > until_) return;
    const recipe::Source& source = build.source;
    const std::string identity = compact_json(
        Json::array({job.step, job.spec, job.needs, source.git, source.ref, source.folder,
                     source.include, source.exclude, source.submodules}));
    const auto [known, is_new] = shared_.emplace(identity, graph_.jobs.size());
    if (!is_new) {
      graph_.jobs_of.back().push_back(known->second);
      return;
    }
    if (!shared_names_.insert(job.name).second)
      job.name = fmt::format("{} {}", job.step, build.id.text());
    add_own(std::move(job));
  }

  void add_own(Job job) {
    if (job.step > until_) return;
    graph_.jobs_of.back().push_back(graph_.jobs.size());
    graph_.owners.push_back(current_build());
    graph_.jobs.push_back(std::move(job));
  }

  Step until_;
  Graph graph_;
  std::map<std::string, std::size_t> shared_;
  std::set<std::string> shared_names_;
  std::map<std::string, std::vector<std::size_t>> compiles_by_variant_;
  std::map<std::string, const Build*> first_with_sdist_;  // by variant
};

// Whether two compile jobs are the same but for their Python.
bool differ_only_in_python(const Job& first, const Job& second) {
  const auto common = [](const Job& job) {
    return Json(job.spec.get<jobs::CompileJob::Spec>().without_python());
  };
  return first.needs == second.needs && common(first) == common(second);
}

}  // namespace

std::optional<std::size_t> Graph::find(std::size_t build, Step step, std::string_view stage) const {
  for (const std::size_t job : jobs_of.at(build)) {
    if (jobs.at(job).step == step && jobs.at(job).stage == stage) return job;
  }
  return std::nullopt;
}

std::vector<std::size_t> Graph::tests_of(std::size_t build) const {
  std::vector<std::size_t> tests = jobs_of.at(build);
  std::erase_if(tests, [&](std::size_t job) { return jobs.at(job).step != Step::test; });
  return tests;
}

Step parse_step(const std::string& name) {
  if (name == "build") return Step::compile;
  if (name == "repair") return Step::finish;
  if (const auto step = find_named<Step>(name)) return *step;
  throw Error(fmt::format("there is no step \"{}\"", name),
              "the steps are " + join(all_names<Step>(), ", "), ExitCode::usage);
}

Graph plan_graph(const std::vector<Build>& builds, Step until) {
  Planner planner(until);
  for (const Build& build : builds) planner.add(build);
  return planner.take();
}

std::optional<std::size_t> find_reusable_wheel(const Graph& graph,
                                               const std::vector<engine::Outcome>& outcomes,
                                               std::size_t index) {
  const Job& job = graph.jobs[index];
  if (job.step != Step::compile || job.after.empty()) return std::nullopt;
  const Interpreter python = jobs::setup_of(job.spec)->settings.python.value();

  // A variant's compile jobs are its first one, and those that go after that one.
  const std::size_t first = job.after.front();
  for (std::size_t other = first; other < index; ++other) {
    const Job& candidate = graph.jobs[other];
    const bool is_of_variant =
        other == first || (candidate.step == Step::compile && candidate.after == job.after);
    if (!is_of_variant || !outcomes[other].succeeded()) continue;
    const auto compiled = outcomes[other].result.output.get<jobs::CompileJob::Output>();
    if (compiled.suits(python) && differ_only_in_python(candidate, job)) return other;
  }
  return std::nullopt;
}

}  // namespace felloe::run
