#include "ci/pipeline.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/console.hpp"
#include "base/embedded.hpp"
#include "base/sizes.hpp"
#include "ci/choose.hpp"
#include "ci/own_source.hpp"
#include "ci/own_steps.hpp"
#include "ci/release_rules.hpp"
#include "ci/template.hpp"
#include "recipe/choose.hpp"
#include "recipe/values.hpp"

namespace felloe::ci {
namespace {

using recipe::Build;
using Builds = std::vector<const Build*>;
using Names = std::set<std::string>;

// A job keeps this long for saving its cache, after felloe has been told to stop.
constexpr unsigned spare_minutes = 15;

// Keeps the order in which keys first come.
template <typename Key>
std::vector<Builds> grouped(const Builds& builds, Key key) {
  std::vector<Builds> groups;
  for (const Build* build : builds) {
    const auto same = std::ranges::find_if(
        groups, [&](const Builds& group) { return key(*group[0]) == key(*build); });
    (same != groups.end() ? *same : groups.emplace_back()).push_back(build);
  }
  return groups;
}

std::string flag(bool value) {
  return value ? "yes" : "";
}

std::string words(const Names& names) {
  return join({names.begin(), names.end()}, " ");
}

// As `felloe test --stage` names them.
Names gpu_stages(const Builds& builds) {
  Names names;
  for (const Build* build : builds) {
    if (build->test.needs_gpu()) names.insert(recipe::main_stage);
    for (const auto& [name, stage] : build->stages) {
      if (stage.test.needs_gpu()) names.insert(name);
    }
  }
  return names;
}

// The limits of all that one machine runs for these builds of one variant.
double seconds_for(const Builds& group, bool only_tests) {
  const bool has_dependencies = !only_tests && !group[0]->dependencies.command.empty();
  double seconds = has_dependencies ? group[0]->timeouts.dependencies.seconds : 0;
  for (const Build* build : group) {
    seconds += build->timeouts.test.seconds + (only_tests ? 0 : build->timeouts.compile.seconds);
    for (const auto& [name, stage] : build->stages) seconds += stage.timeout.seconds;
  }
  return seconds;
}

// The variables that are each the whole of a setting that names a key's file.
Names key_variables(const Builds& builds) {
  Names names;
  for (const Build* build : builds) {
    for (const std::string& file : {build->sign.key, build->sign.public_key,
                                    build->authenticode.key, build->authenticode.certificate}) {
      if (!file.starts_with("{env:") || !file.ends_with('}')) continue;
      const std::string name = file.substr(5, file.size() - 6);
      if (name == identifier(name)) names.insert(name);
    }
  }
  return names;
}

class Writer {
 public:
  Writer(const PipelineBuilds& builds, const CiOptions& options)
      : builds_(builds), options_(options), dialect_(Dialect::of(options.service)) {
    for (const Build& build : builds.usual) all_.push_back(&build);
    values_ = {{"command", replace_all(options.command, "\n", " ")},
               {"build", script_line(options.build)},
               {"store", options.store.empty() ? "" : script_line({options.store})},
               {"bucket", flag(options.store.starts_with("s3://"))},
               {"azure", flag(options.service == Service::azure)}};
  }

  std::string text() {
    const recipe::Ci& settings = all_[0]->ci;
    if (!settings.schedule.empty()) values_["schedule"] = schedule(settings.schedule);
    if (!settings.aws_role.empty()) values_["aws_role"] = dialect_->quoted(settings.aws_role);
    for (const Builds& job : grouped(all_, [this](const Build& b) {
           return std::tuple(runner_of(b), b.ci.install, b.ci.felloe, b.ci.steps,
                             on_windows_runner(b), tester_of(b));
         }))
      add_build_job(job);
    values_["build_jobs"] = dialect_->list(jobs_);
    add_azure_check();
    // The cache of the last commit is still there while that of the new one is saved.
    values_["cache_size"] = fmt::format(
        "{}M",
        std::max<std::uint64_t>(1, parse_size(settings.cache_size) / (2 * taken_.size()) >> 20));

    const Strings building = jobs_;
    add_bundle_jobs(building);
    Builds waiting = all_;
    std::erase_if(waiting, [&](const Build* build) {
      return gpu_stages({build}).empty() || !tester_of(*build).empty();
    });
    values_["gpu"] = flag(!waiting.empty());
    for (const Builds& job : grouped(waiting, [this](const Build& b) {
           return std::tuple(b.ci.gpu_runner, b.ci.install, b.ci.felloe, b.ci.steps,
                             on_windows_runner(b));
         }))
      add_test_job(job, building);
    add_release();
    warn_without_source();
    return fill_template(embedded_file(fmt::format("ci/{}.yml", options_.service)), values_,
                         lists_);
  }

 private:
  std::string schedule(const std::string& cron) const {
    if (split_words(cron).size() != 5) {
      throw Error(fmt::format("ci.schedule: \"{}\" is not a cron line", cron),
                  "write five fields, such as \"17 3 * * *\"", ExitCode::usage);
    }
    if (options_.service == Service::gitlab)
      warn("GitLab keeps schedules in its settings: add \"" + cron +
           "\" under Build, Pipeline schedules");
    return dialect_->quoted(cron);
  }

  void warn_without_source() const {
    const auto has_none = [](const Build* b) {
      return b->ci.felloe.empty() && b->ci.install.empty();
    };
    if (std::ranges::none_of(all_, has_none)) return;
    warn("neither ci.felloe nor ci.install is set, so the machines must have felloe on their PATH");
    say("hint: add one of these to the recipe's [ci] table\n"
        "  felloe = \"git+URL@COMMIT\"\n  felloe = \"URL-OF-ITS-WHEEL#sha256=HASH\"\n"
        "  felloe = \"PATH-OF-ITS-WHEEL\"\n");
  }

  // These builds on every occasion. A tag may bring keys and places that a push has not.
  Builds on_all_occasions(const Builds& builds) const {
    Builds all;
    for (const auto* occasion :
         {&builds_.usual, &builds_.on_branch, &builds_.on_tag, &builds_.nightly}) {
      for (const Build* build : builds)
        all.push_back(&occasion->at(static_cast<std::size_t>(build - builds_.usual.data())));
    }
    return all;
  }

  // Empty for the service's usual Linux machine.
  Strings runner_of(const Build& build) const {
    if (!build.ci.runner.empty()) return build.ci.runner;
    if (runs_on_windows(build, {}))
      return dialect_->labels_for(recipe::hosted_runner({build.target().os, build.target().arch}));
    if (recipe::needed_machine(build).empty()) return {};
    const bool may_be_hosted = build.other_machine && build.environment.modules.empty();
    return dialect_->labels_for(may_be_hosted ? recipe::hosted_runner(*build.other_machine) : "");
  }

  // The machines that run its tests as bundles. Empty where the one that builds it runs them.
  Strings tester_of(const Build& build) const {
    if (!build.ci.test_runner.empty()) return build.ci.test_runner;
    const std::string hosted = hosted_tester(build);
    return hosted.empty() ? Strings{} : dialect_->labels_for(hosted);
  }

  bool on_windows_runner(const Build& build) const {
    return runs_on_windows(build, build.ci.runner);
  }

  // For the jobs that build nothing. Null where all builds run on Windows.
  const Build* first_on_linux() const {
    const auto found =
        std::ranges::find_if(all_, [&](const Build* b) { return !on_windows_runner(*b); });
    return found == all_.end() ? nullptr : *found;
  }

  // The job that gets felloe for this build's machines. Empty where they have their own.
  std::string obtaining_job(const Build& build) {
    if (build.ci.felloe.empty()) return "";
    const bool for_windows = on_windows_runner(build);
    const std::string machine = build.other_machine ? name_of(build.other_machine->arch) : "";
    std::string& name = obtaining_jobs_[{build.ci.felloe, flag(for_windows), machine}];
    if (!name.empty()) return name;

    std::vector<Variables>& jobs = lists_["obtain"];
    name = jobs.empty() ? "felloe" : fmt::format("felloe_{}", jobs.size() + 1);
    Variables job = parse_own_source(build.ci.felloe);
    if (job.contains("path")) {
      if (!fs::is_regular_file(options_.recipe_folder / build.ci.felloe))
        throw Error("ci.felloe: there is no file " + build.ci.felloe, "", ExitCode::usage);
      job["path"] = script_line({(options_.recipe_folder_in_checkout / build.ci.felloe)
                                     .lexically_normal()
                                     .generic_string()});
    }
    // felloe.exe is compiled on Linux too.
    const Build* host = for_windows ? first_on_linux() : &build;
    job.insert({{"job", name},
                {"windows", flag(for_windows)},
                {"machine", for_windows ? "windows" : "linux" + machine},
                {"pool", dialect_->runner(host != nullptr ? runner_of(*host) : Strings{})}});
    jobs.push_back(job);
    return name;
  }

  // What every job that runs felloe has. `needs` are the jobs that it waits for.
  Variables start_job(const Build& build, const Strings& labels, Strings needs) {
    const std::string obtaining = obtaining_job(build);
    if (!obtaining.empty()) needs.push_back(obtaining);
    Strings install;
    for (const std::string& command : build.ci.install)
      install.push_back(dialect_->without_expressions(trim(replace_all(command, "\r", ""))));
    Variables job = read_own_steps(build.ci.steps, options_.service, options_.recipe_folder);
    job.insert({{"pool", dialect_->runner(labels)},
                {"needs", needs.empty() ? "" : dialect_->list(needs)},
                {"obtaining_job", obtaining},
                {"install", join(install, "\n")}});
    return job;
  }

  // Fills in the lines of a step's `env`.
  void add_secrets(Variables& job, Names names, const Names& keys, bool uses_bucket) const {
    const bool has_role = options_.service == Service::github && values_.contains("aws_role");
    uses_bucket = uses_bucket || options_.store.starts_with("s3://");
    if (uses_bucket && !has_role)
      names.insert({"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"});
    std::erase_if(
        names, [&](const auto& name) { return name != identifier(name) || keys.contains(name); });
    Strings lines;
    for (const std::string& name : names) lines.push_back(dialect_->secret_line(name));
    for (const std::string& name : keys) lines.push_back(dialect_->signing_secret_line(name));
    if (uses_bucket) lines.push_back(dialect_->variable_line("AWS_ENDPOINT_URL"));
    if (uses_bucket && !has_role) lines.push_back(dialect_->variable_line("AWS_REGION"));
    std::erase(lines, "");
    names.insert(keys.begin(), keys.end());
    job["secrets"] = join(lines, "\n");
    job["secret_names"] = words(names);
    job["assumes_role"] = flag(uses_bucket && has_role);
  }

  // The value of --only for a group. It is a glob where one selects just these builds, so that a
  // new Python needs no new file.
  std::string selection(const Builds& group) const {
    const std::string glob = "cp3*-" + group[0]->id.variant.name();
    Builds matched = all_;
    std::erase_if(matched, [&](const Build* build) { return !glob_match(glob, build->id.text()); });
    if (!options_.selected && matched == group) return glob;
    Strings ids;
    for (const Build* build : group) ids.push_back(build->id.text());
    return join(ids, ",");
  }

  // Completes and adds a job that runs once for each group.
  void add_matrix_job(const std::string& kind, Variables job, const std::vector<Builds>& groups,
                      const Strings& labels) {
    const bool only_tests = kind != "build";
    Strings matrix;
    double seconds = 0;
    for (const Builds& group : groups) {
      const std::string stages =
          kind == "test" ? replace_all(words(gpu_stages(group)), " ", ",") : "";
      matrix.push_back(dialect_->matrix_line({group_of_.at(group[0]), selection(group), stages}));
      seconds = std::max(seconds, seconds_for(group, only_tests));
    }
    const std::string& chosen = groups[0][0]->ci.timeout;
    const double minutes = chosen.empty()
                               ? std::min<double>(std::ceil(seconds / 60) + spare_minutes,
                                                  dialect_->most_minutes(labels))
                               : std::ceil(recipe::parse_duration(chosen) / 60);
    std::vector<Variables>& jobs = lists_[kind + "s"];
    jobs_.push_back(jobs.empty() ? kind : fmt::format("{}_{}", kind, jobs.size() + 1));
    job.insert({{"job", jobs_.back()},
                {"matrix", join(matrix, "\n")},
                {"minutes", fmt::format("{}", minutes)},
                {"felloe_minutes",
                 fmt::format("{}", std::max(minutes - spare_minutes, std::ceil(minutes / 2)))}});
    jobs.push_back(job);
  }

  static Names secrets_of(const Builds& builds) {
    Names names;
    for (const Build* build : builds)
      names.insert(build->environment.secrets.begin(), build->environment.secrets.end());
    return names;
  }

  void add_build_job(const Builds& builds) {
    const auto groups = grouped(builds, [](const Build& b) { return b.id.variant.name(); });
    for (const Builds& group : groups) {
      // A variant may be split between pools, and names may differ in their punctuation alone.
      const std::string variant = group[0]->id.variant.name();
      std::string name = variant;
      for (int number = 2; !taken_.insert(to_lower(identifier(name))).second; ++number)
        name = fmt::format("{}-{}", variant, number);
      for (const Build* build : group) group_of_[build] = name;
    }
    const Strings runner = runner_of(*builds[0]);
    const std::string machine = recipe::needed_machine(*builds[0]);
    if (builds[0]->ci.runner.empty() && !machine.empty()) {
      warn(fmt::format("{} needs {}; ci.runner is not set, so it asks for {}",
                       builds[0]->id.variant.name(), machine, join(runner, ", ")));
    }

    const Builds every = on_all_occasions(builds);
    const Names keys = key_variables(every);
    Names signing = keys;
    Names programs;
    for (const Build* build : every) {
      if (!build->sign.key.empty()) signing.insert("FELLOE_KEY_PASSPHRASE");
      if (!build->authenticode.key.empty()) signing.insert("FELLOE_AUTHENTICODE_PASSPHRASE");
      if (on_windows_runner(*build)) continue;
      for (const std::string& program : system_programs(*build)) programs.insert(program);
    }
    Variables job = start_job(*builds[0], runner, {});
    job.insert({{"keys", words(keys)},
                {"programs", words(programs)},
                {"exports", flag(!tester_of(*builds[0]).empty())}});
    add_secrets(job, secrets_of(every), signing, false);
    add_matrix_job("build", job, groups, runner);
  }

  // Azure saves a cache only after a job that has not failed. So there a failed build step marks
  // its job as partly succeeded, and one more job fails in its place.
  void add_azure_check() {
    if (options_.service != Service::azure) return;
    Strings conditions;
    for (const std::string& job : jobs_)
      conditions.push_back(fmt::format("eq(dependencies.{}.result, 'SucceededWithIssues')", job));
    values_["any_build_failed"] = dialect_->any_of(conditions);
    values_["check_pool"] = lists_["builds"].at(0).at("pool");
    jobs_.emplace_back("check");
  }

  void add_test_job(const Builds& builds, const Strings& needs) {
    Strings labels = builds[0]->ci.gpu_runner;
    if (labels.empty()) {
      labels = dialect_->gpu_labels();
      warn("ci.gpu-runner is not set, so tests that need a GPU ask for " + join(labels, ", "));
    }
    Variables job = start_job(*builds[0], labels, needs);
    add_secrets(job, secrets_of(on_all_occasions(builds)), {}, false);
    add_matrix_job("test", job, grouped(builds, [&](const Build& b) { return group_of_.at(&b); }),
                   labels);
  }

  // One job runs the bundles with no felloe, and the next takes their results into the store.
  void add_bundle_jobs(const Strings& building) {
    Builds exported = all_;
    std::erase_if(exported, [&](const Build* build) { return tester_of(*build).empty(); });
    for (const Builds& builds : grouped(exported, [this](const Build& b) {
           return std::tuple(tester_of(b), runner_of(b), b.ci.install, b.ci.felloe, b.ci.steps);
         })) {
      const auto groups = grouped(builds, [&](const Build& b) { return group_of_.at(&b); });
      const Strings labels = tester_of(*builds[0]);
      Variables running{{"pool", dialect_->runner(labels)}, {"needs", dialect_->list(building)}};
      add_matrix_job("bundle", running, groups, labels);

      Strings needs = building;
      needs.push_back(jobs_.back());
      Variables importing = start_job(*builds[0], runner_of(*builds[0]), needs);
      importing["imports"] = flag(true);
      add_secrets(importing, {}, {}, false);
      add_matrix_job("test", importing, groups, runner_of(*builds[0]));
    }
  }

  void add_release() {
    const ReleaseRules rules = release_rules(builds_, *dialect_);
    values_["branch_triggers"] = dialect_->list(rules.branch_triggers);
    if (!rules.tag_triggers.empty()) values_["tag_triggers"] = dialect_->list(rules.tag_triggers);
    Strings starts;
    for (const std::string& glob : rules.branch_triggers)
      starts.push_back(dialect_->is_ref(RefKind::branch, glob));
    for (const std::string& glob : rules.tag_triggers)
      starts.push_back(dialect_->is_ref(RefKind::tag, glob));
    values_["is_trigger"] = dialect_->quoted(dialect_->any_of(starts));
    if (rules.condition.empty()) return;

    Names repositories;
    bool uses_bucket = false;
    std::string environment;
    for (const Build* build : on_all_occasions(all_)) {
      const recipe::Publish& to = build->publish;
      if (!to.repository.empty()) repositories.insert(to.repository);
      for (const std::string& place : {to.index, to.symbols, to.artifacts})
        uses_bucket = uses_bucket || place.starts_with("s3://");
      if (environment.empty() && publishes(*build)) environment = build->ci.environment;
    }
    const auto is_pypi = [](const std::string& name) { return has({"pypi", "testpypi"}, name); };
    const bool trusted = dialect_->has_trusted_publishing() && !repositories.empty() &&
                         std::ranges::all_of(repositories, is_pypi);
    const Build& host = first_on_linux() != nullptr ? *first_on_linux() : *all_[0];

    Variables review = start_job(host, runner_of(host), jobs_);
    review["condition"] = dialect_->quoted(release_condition(rules.condition));
    add_secrets(review, {}, {}, false);
    lists_["review"].push_back(review);

    jobs_.emplace_back("review");
    Variables job = start_job(host, runner_of(host), jobs_);
    job.insert({{"condition", review["condition"]},
                {"trusted", flag(trusted)},
                {"attest", trusted ? " --attest" : ""},
                {"environment", environment.empty() ? "" : dialect_->quoted(environment)}});
    const bool has_password = !repositories.empty() && !trusted;
    add_secrets(job, has_password ? Names{"TWINE_USERNAME", "TWINE_PASSWORD"} : Names{}, {},
                uses_bucket);
    job["needs_identity"] = flag(trusted || !job["assumes_role"].empty());
    job["has_own_steps"] = job["before_publish"] + job["after_publish"];
    lists_["publish"].push_back(job);
  }

  // An earlier run is only tested: its artifacts may come from any branch.
  std::string release_condition(const std::string& on_ref) {
    const bool may_be_earlier_run = !values_["gpu"].empty();
    switch (options_.service) {
      case Service::github:
        return may_be_earlier_run ? "!inputs.run && " + on_ref : on_ref;
      case Service::azure:
        return fmt::format(
            "and(succeeded(), eq(variables['FELLOE_RUN'], variables['Build.BuildId']), {})",
            on_ref);
      case Service::gitlab:
        break;
    }
    return on_ref;
  }

  const PipelineBuilds& builds_;
  const CiOptions& options_;
  std::unique_ptr<Dialect> dialect_;
  Builds all_;
  std::map<const Build*, std::string> group_of_;
  Names taken_;
  Strings jobs_;  // those that build, check and test
  std::map<Strings, std::string> obtaining_jobs_;
  Variables values_;
  TemplateLists lists_{{"obtain", {}}, {"builds", {}}, {"bundles", {}},
                       {"tests", {}},  {"review", {}}, {"publish", {}}};
};

}  // namespace

std::string ci_pipeline(const PipelineBuilds& builds, const CiOptions& options) {
  return Writer(builds, options).text();
}

}  // namespace felloe::ci
