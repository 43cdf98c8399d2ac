#include "run/inputs.hpp"

#include "base/hash.hpp"
#include "base/sizes.hpp"
#include "diff/earlier_wheel.hpp"
#include "jobs/freshness.hpp"
#include "jobs/job_types.hpp"
#include "jobs/options.hpp"
#include "jobs/placement.hpp"
#include "jobs/requirements.hpp"
#include "recipe/setup_script.hpp"
#include "run/recipe_files.hpp"
#include "store/signature.hpp"

namespace felloe::run {

namespace {

using recipe::Build;

// The words of shell text that could be paths.
Strings path_words(const Strings& texts) {
  return split_lists(texts, "\"';&|()<>=,:\\");
}

// Completes the spec of one job.
class InputReader {
 public:
  InputReader(const Build& build, Project& project, jobs::Placement& placement)
      : build_(build), project_(project), placement_(placement) {}

  void complete(jobs::EnvironmentJob::Spec& spec) {
    add_common(spec.setup);
    // It runs every time where it has commands, so the source need not be in its key.
    if (recipe::opening_needs_source(build_.environment)) attach_source(spec.setup.source);
  }

  void complete(jobs::DependenciesJob::Spec& spec) {
    add_common(spec.setup);
    if (spec.dependencies.inputs.empty()) {
      add_whole_repository(spec.setup.source);
    } else {
      add_source_files(spec.setup.source, dependency_patterns());
    }
  }

  void complete(jobs::SdistJob::Spec& spec) {
    add_common(spec.setup);
    add_requirement_files(spec.build.required, spec.setup.files);
    add_whole_repository(spec.setup.source);
  }

  void complete(jobs::CompileJob::Spec& spec) {
    add_common(spec.setup);
    add_requirement_files(spec.build.required, spec.setup.files);
    add_whole_repository(spec.setup.source);
  }

  void complete(jobs::FinishJob::Spec& spec) {
    add_common(spec.setup);
    const SourceState& state = attach_source(spec.setup.source);
    spec.setup.source.date = state.date;
    for (const recipe::Options& component : spec.sbom.components) {
      for (const std::string& file : jobs::values_of(component, "license-file")) {
        add_file(file, spec.setup.files);
        spec.setup.source.files = state.files_key;
      }
    }
    const auto signing =
        jobs::signing_options(spec.authenticode, spec.codesign, project_.recipe().folder).windows;
    if (!signing.key.empty())
      spec.signing_files = sha256(signing.key.string() + signing.certificate.string()).hex();
  }

  void complete(jobs::ScanJob::Spec& spec) {
    if (!spec.scan.baseline.empty()) add_required_file(spec.scan.baseline, spec.files);
    const std::string& release = spec.scan.last_release;
    if (!diff::names_release_by_path(release)) return;
    if (fs::is_directory(beside_recipe(release))) {
      add_file(release, spec.files);
    } else {
      add_required_file(release, spec.files);
    }
  }

  void complete(jobs::TestJob::Spec& spec) {
    add_common(spec.setup);
    add_requirement_files(spec.test.required, spec.setup.files);
    if (test_sees_whole_source(spec)) {
      add_source_files(spec.setup.source, {});
    } else if (!spec.test.sources.empty()) {
      add_source_files(spec.setup.source, spec.test.sources);
    }
    const std::string& baseline = build_.scan.baseline;
    if (!baseline.empty() && fs::is_regular_file(beside_recipe(baseline)))
      spec.gate.read_baseline(beside_recipe(baseline));
    spec.examine_machine();
  }

 private:
  void add_common(jobs::Setup& setup) const {
    const recipe::Environment& settings = setup.settings.environment;
    for (const auto& [name, value] : environment::passed_variables(settings.pass)) {
      if (!glob_match_any(settings.secrets, name)) setup.variables[name] = sha256(value).hex();
    }
    for (const std::string& patch : setup.source.changes.patches)
      add_required_file(patch, setup.files);
  }

  fs::path beside_recipe(const std::string& name) const {
    return jobs::file_beside_recipe(project_.recipe().folder, name);
  }

  void add_file(const std::string& name, Variables& files) const {
    files[name] = store::content_digest(beside_recipe(name));
  }

  void add_required_file(const std::string& name, Variables& files) const {
    if (!fs::is_regular_file(beside_recipe(name))) {
      throw Error(fmt::format("{}: there is no file {}", build_.id.text(), beside_recipe(name)), "",
                  ExitCode::usage);
    }
    add_file(name, files);
  }

  void add_requirement_files(const Strings& requirements, Variables& files) const {
    for (const std::string& requirement : requirements) {
      if (const auto file = jobs::requirements_file(requirement)) add_file(*file, files);
    }
  }

  // Lets the job see the source, and puts none of its content into the key.
  const SourceState& attach_source(jobs::SourceInput& source) {
    const SourceState& state = project_.state(build_.source);
    const source::Snapshot& snapshot = *state.snapshot;
    source.project = snapshot.project();
    placement_.source = {snapshot.root(), project_.name(), snapshot.git_objects(), snapshot.gaps()};
    return state;
  }

  // With no patterns, all files.
  void add_source_files(jobs::SourceInput& source, const Strings& patterns) {
    const SourceState& state = attach_source(source);
    source.patterns = patterns;
    source.files = patterns.empty() ? state.files_key : state.snapshot->files_key(patterns);
  }

  void add_whole_repository(jobs::SourceInput& source) {
    const SourceState& state = attach_source(source);
    source.files = state.files_key;
    source.git_state = state.git_key;
    source.date = state.date;
  }

  // `dependencies.inputs`, and as a convenience the scripts that its command names. The job's copy
  // of the source holds these files alone, so one that is missed makes it fail, and never go stale.
  Strings dependency_patterns() const {
    const source::Snapshot& snapshot = *project_.state(build_.source).snapshot;
    Strings patterns = build_.dependencies.inputs;
    for (const std::string& pattern : patterns) {
      if (!snapshot.has_match(pattern) && build_.source.changes.empty()) {
        throw Error(fmt::format("dependencies.inputs: {} matches no file", pattern), "",
                    ExitCode::usage);
      }
    }
    Strings commands = build_.dependencies.command;
    commands.push_back(build_.environment.setup);
    extend(commands, build_.environment.before_all);
    for (const std::string& word : path_words(commands)) {
      const std::string name = replace_all(word, "{project}/", "");
      std::error_code too_long;
      if (!name.starts_with('/') &&
          fs::is_regular_file(snapshot.root() / snapshot.project() / name, too_long))
        patterns.push_back(name);
    }
    return patterns;
  }

  bool test_sees_whole_source(const jobs::TestJob::Spec& spec) const {
    if (recipe::opening_needs_source(spec.setup.settings.environment)) return true;
    if (jobs::uses_placeholder(spec, {"project", "source"})) return true;
    for (const std::string& requirement : spec.test.required) {
      if (jobs::may_name_project_files(requirement)) return true;
    }
    return false;
  }

  const Build& build_;
  Project& project_;
  jobs::Placement& placement_;
};

std::string digest_of_test(const engine::Job& test, const Build& build, Project& project) {
  const auto spec = test.spec.get<jobs::TestJob::Spec>();
  const std::string beside_recipe =
      jobs::reaches_recipe_folder(test.spec) ? RecipeFiles(project, build).key() : "";
  Json parts = Json::array({spec.test, spec.setup.settings.environment.setup, spec.setup.source,
                            spec.setup.files, beside_recipe});
  if (const Strings& commands = spec.setup.settings.environment.before_all; !commands.empty())
    parts.push_back(commands);
  // A test that accepts more, or loads less, is another test.
  if (!spec.gate.empty()) parts.push_back(spec.gate);
  if (!spec.loading.ignore.empty() || !spec.loading.excluded.empty())
    parts.push_back(Json::array({spec.loading.ignore, spec.loading.excluded}));
  return sha256(compact_json(parts)).hex();
}

}  // namespace

void add_inputs(Graph& graph, Project& project, const tools::PinSources& pins, bool tests_alone) {
  for (std::size_t index = 0; index < graph.jobs.size(); ++index) {
    engine::Job& job = graph.jobs[index];
    const Build& build = project.builds()[graph.owners[index]];
    jobs::Placement placement{.recipe_folder = project.recipe().folder,
                              .recipe_file = project.recipe().file,
                              .pins = pins,
                              .scratch = build.scratch,
                              .secrets = build.environment.secrets};
    if (!build.memory_per_compile.empty())
      placement.memory_per_compile = parse_size(build.memory_per_compile);
    if (!tests_alone || job.step == Step::test || job.step == Step::environment) {
      InputReader reader(build, project, placement);
      jobs::with_job_type(job.step, [&]<typename Job>(Job) {
        auto spec = job.spec.get<typename Job::Spec>();
        reader.complete(spec);
        job.spec = spec;
      });
    }
    job.placement = placement;
  }
}

std::string test_digest(const Graph& graph, std::size_t build, Project& project) {
  Strings digests;
  for (const std::size_t job : graph.tests_of(build)) {
    const engine::Job& test = graph.jobs[job];
    digests.push_back(test.stage + digest_of_test(test, project.builds()[build], project));
  }
  return digests.size() == 1 ? digests[0] : sha256(join(digests, "\n")).hex();
}

void add_machine_inputs(engine::Job& job) {
  if (job.step != Step::test) return;
  auto spec = job.spec.get<jobs::TestJob::Spec>();
  spec.examine_machine();
  job.spec = spec;
}

std::string name_input(const std::string& path) {
  // The first prefix that fits is replaced. What follows one of these is a name of the user's.
  static const std::vector<std::pair<std::string, std::string>> phrases{
      {"setup.source.files", "the source"},
      {"setup.source.patterns", "the source"},
      {"setup.source.git_state", "the git state"},
      {"setup.source.date", "the source's date"},
      {"setup.source.project", "the project's folder"},
      {"setup.variables.", "variable "},
      {"setup.files.", "file "},
      {"files.", "file "},
      {"setup.settings.axes.", "matrix."},
      {"setup.settings.build_id", "the build's id"},
      {"version_matches.", "version "},
      {"minimum_versions.", "environment.minimum-versions."},
      {"signing_files", "the signing key"},
      {"machine.has_gpu", "the machine's GPU"},
      {"machine.missing_cpu_features", "the machine's CPU"},
      {"machine.emulator", "the machine's emulator"}};
  // What follows one of these is the name of a recipe's key.
  static const std::vector<std::pair<std::string, std::string>> keys{
      {"setup.settings.code.debug_info", "symbols.level"},
      {"setup.settings.code.", "build."},
      {"setup.settings.target", "matrix.platform"},
      {"setup.settings.accelerator", "matrix.accelerator"},
      {"setup.settings.python", "matrix.python"},
      {"setup.settings.", ""},
      {"setup.source.changes.", "source."},
      {"loading.timeout", "test.load_timeout"},
      {"loading.excluded", "repair.exclude"},
      {"loading.", "repair."},
      {"gate.", "scan."},
      {"included_data", "repair.include"},
      {"compiler_is_axis", "matrix.compiler"},
      {"must_be_hardened", "build.hardening"},
      {"allows_executable_stack", "repair.executable_stack"},
      {"secrets", "environment.secrets"},
      {"", ""}};

  for (const auto& [prefix, words] : phrases) {
    if (path.starts_with(prefix)) return words + path.substr(prefix.size());
  }
  for (const auto& [prefix, key] : keys) {
    if (!path.starts_with(prefix)) continue;
    // A key has two parts. Any further ones name an entry of its table, such as a variable.
    Strings parts = split(key + path.substr(prefix.size()), ".");
    parts.resize(std::min<std::size_t>(parts.size(), 2));
    return replace_all(replace_all(join(parts, "."), "required", "requires"), "_", "-");
  }
  return path;
}

}  // namespace felloe::run
