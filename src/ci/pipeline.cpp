#include "ci/pipeline.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "base/console.hpp"
#include "base/embedded.hpp"
#include "ci/template.hpp"
#include "recipe/choose.hpp"

namespace felloe::ci {
namespace {

using recipe::Build;
using Builds = std::vector<const Build*>;
using Names = std::set<std::string>;

// Both services evaluate ${{ }} wherever it stands, so this escapes it.
std::string without_expressions(std::string_view text) {
  return replace_all(text, "${{", "${{ '${{' }}");
}

std::string identifier(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return text;
}

std::string yaml_text(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : without_expressions(text)) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += static_cast<unsigned char>(c) < ' ' ? fmt::format("\\x{:02x}", static_cast<int>(c))
                                                  : std::string(1, c);
  }
  return quoted + '"';
}

std::string yaml_list(Strings items) {
  for (std::string& item : items) item = yaml_text(item);
  return "[" + join(items, ", ") + "]";
}

// Empty quotes split what a service would read as its own: $( and ${{.
std::string script_line(Strings words) {
  for (std::string& word : words)
    word = replace_all(replace_all(shell_quote(word), "$(", "$''("), "${{", "$''{{");
  return join(words, " ");
}

bool is_azure_image(const std::string& label) {
  return glob_match_any({"ubuntu-latest", "ubuntu-??.??", "windows-latest", "windows-20??"}, label);
}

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

class Writer {
 public:
  Writer(const std::vector<Build>& builds, const CiOptions& options)
      : options_(options), github_(options.service == Service::github) {
    for (const Build& build : builds) all_.push_back(&build);
  }

  std::string text() {
    for (const Builds& job :
         grouped(all_, [this](const Build& b) { return std::pair(runner_of(b), b.ci.install); }))
      add_build_job(job);
    values_["build_jobs"] = yaml_list(jobs_);
    Builds waiting = all_;
    std::erase_if(waiting, [](const Build* build) { return !build->test.needs_gpu(); });
    for (const Builds& job :
         grouped(waiting, [](const Build& b) { return std::tie(b.ci.gpu_runner, b.ci.install); }))
      add_test_job(job);
    values_.insert({{"all_jobs", yaml_list(jobs_)},
                    {"gpu", waiting.empty() ? "" : "yes"},
                    {"command", replace_all(options_.command, "\n", " ")},
                    {"build", script_line(options_.build)},
                    {"store", options_.store.empty() ? "" : script_line({options_.store})}});
    add_branches();
    add_publishing();
    if (std::ranges::any_of(all_, [](const Build* build) { return build->ci.install.empty(); }))
      warn("ci.install is not set, so the machines must have felloe on their PATH");
    return fill_template(embedded_file(fmt::format("ci/{}.yml", options_.service)), values_,
                         lists_);
  }

 private:
  // Empty for the service's usual Linux machine.
  Strings runner_of(const Build& build) const {
    if (!build.ci.runner.empty() || recipe::needed_machine(build).empty()) return build.ci.runner;
    const std::string hosted = build.other_machine && build.environment.modules.empty()
                                   ? recipe::hosted_runner(*build.other_machine)
                                   : "";
    if (!hosted.empty() && (github_ || is_azure_image(hosted))) return {hosted};
    return {github_ ? "self-hosted" : "Default"};
  }

  std::string pool(const Strings& labels) const {
    if (github_) return labels.empty() ? "ubuntu-latest" : yaml_list(labels);
    if (labels.empty()) return "{vmImage: ubuntu-latest}";
    if (labels.size() > 1) {
      return fmt::format("{{name: {}, demands: {}}}", yaml_text(labels[0]),
                         yaml_list({labels.begin() + 1, labels.end()}));
    }
    return fmt::format("{{{}: {}}}", is_azure_image(labels[0]) ? "vmImage" : "name",
                       yaml_text(labels[0]));
  }

  static std::string install(const Build& build) {
    Strings commands;
    for (const std::string& command : build.ci.install)
      commands.push_back(without_expressions(trim(replace_all(command, "\r", ""))));
    return join(commands, "\n");
  }

  // The lines of a step's `env`. Azure passes what is not secret by itself.
  std::string secrets(Names names, bool s3) const {
    s3 |= options_.store.starts_with("s3://");
    if (s3) names.insert({"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"});
    Strings lines;
    for (const std::string& name : names) {
      if (name != identifier(name)) continue;  // a glob
      lines.push_back(github_ ? fmt::format("{0}: ${{{{ secrets.{0} }}}}", name)
                              : fmt::format("{0}: $({0})", name));
    }
    for (const char* name : {"AWS_ENDPOINT_URL", "AWS_REGION"}) {
      if (s3 && github_) lines.push_back(fmt::format("{0}: ${{{{ vars.{0} }}}}", name));
    }
    return join(lines, "\n");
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

  std::string matrix_entry(const Builds& group) const {
    const std::string& name = group_of_.at(group[0]);
    const std::string fields =
        fmt::format("{{group: {}, builds: {}}}", yaml_text(name), yaml_text(selection(group)));
    return github_ ? "- " + fields : identifier(name) + ": " + fields;
  }

  void add_job(const std::string& kind, const Builds& builds, const Strings& labels,
               const Strings& matrix, Names names) {
    std::vector<Variables>& jobs = lists_[kind + "s"];
    jobs_.push_back(jobs.empty() ? kind : fmt::format("{}_{}", kind, jobs.size() + 1));
    for (const Build* build : builds)
      names.insert(build->environment.secrets.begin(), build->environment.secrets.end());
    jobs.push_back({{"job", jobs_.back()},
                    {"pool", pool(labels)},
                    {"matrix", join(matrix, "\n")},
                    {"install", install(*builds[0])},
                    {"secrets", secrets(names, false)}});
  }

  void add_build_job(const Builds& builds) {
    Strings matrix;
    for (const Builds& group :
         grouped(builds, [](const Build& b) { return b.id.variant.name(); })) {
      // A variant may be split between pools, and names may differ in their punctuation alone.
      const std::string variant = group[0]->id.variant.name();
      std::string name = variant;
      for (int number = 2; !taken_.insert(to_lower(identifier(name))).second; ++number)
        name = fmt::format("{}-{}", variant, number);
      for (const Build* build : group) group_of_[build] = name;
      matrix.push_back(matrix_entry(group));
    }
    Names names;
    for (const Build* build : builds) {
      if (!build->sign.key.empty()) names.insert("FELLOE_KEY_PASSPHRASE");
      if (!build->authenticode.key.empty()) names.insert("FELLOE_AUTHENTICODE_PASSPHRASE");
    }
    const Strings runner = runner_of(*builds[0]);
    const std::string machine = recipe::needed_machine(*builds[0]);
    if (builds[0]->ci.runner.empty() && !machine.empty()) {
      warn(fmt::format("{} needs {}; ci.runner is not set, so it asks for {}",
                       builds[0]->id.variant.name(), machine, join(runner, ", ")));
    }
    add_job("build", builds, runner, matrix, names);
  }

  void add_test_job(const Builds& builds) {
    Strings matrix;
    for (const Builds& group : grouped(builds, [&](const Build& b) { return group_of_.at(&b); }))
      matrix.push_back(matrix_entry(group));
    Strings labels = builds[0]->ci.gpu_runner;
    if (labels.empty()) {
      labels = github_ ? Strings{"self-hosted", "gpu"} : Strings{"gpu"};
      warn("ci.gpu-runner is not set, so tests that need a GPU ask for " + join(labels, ", "));
    }
    add_job("test", builds, labels, matrix, {});
  }

  // The services have no globs in their conditions. What lies between a pattern's fixed start and
  // end is left to `felloe publish`.
  std::string on_branch(const std::string& glob) const {
    const auto test = [&](std::string_view function, const std::string& text) {
      const std::string literal = "'" + replace_all(text, "'", "''") + "'";
      if (github_ && function == "eq") return "github.ref == " + literal;
      return fmt::format("{}({}, {})", function,
                         github_ ? "github.ref" : "variables['Build.SourceBranch']", literal);
    };
    const std::size_t first = glob.find_first_of("*?[");
    if (first == std::string::npos) return test("eq", "refs/heads/" + glob);
    std::string start = test("startsWith", "refs/heads/" + glob.substr(0, first));
    const std::string end = glob.substr(glob.find_last_of("*?[]") + 1);
    if (end.empty()) return start;
    return github_ ? fmt::format("({} && {})", start, test("endsWith", end))
                   : fmt::format("and({}, {})", start, test("endsWith", end));
  }

  void add_branches() {
    Names globs;
    for (const Build* build : all_)
      globs.insert(build->publish.branches.begin(), build->publish.branches.end());
    if (globs.empty()) globs = {"main", "master", "release/*"};
    Strings conditions;
    for (const std::string& glob : globs) conditions.push_back(on_branch(glob));
    // An earlier run is only tested: its artifacts may come from any branch.
    std::string own_run;
    if (!values_["gpu"].empty())
      own_run =
          github_ ? "!inputs.run && " : "eq(variables['FELLOE_RUN'], variables['Build.BuildId']), ";
    values_["on_release_branch"] =
        yaml_text(github_ ? fmt::format("{}({})", own_run, join(conditions, " || "))
                          : fmt::format("and(succeeded(), {}or({}, false))", own_run,
                                        join(conditions, ", ")));
    globs.insert({"main", "master"});  // their caches serve the other branches
    Strings triggers;
    for (const std::string& glob : globs) {
      const std::size_t first = glob.find_first_of("*?[+");
      std::string trigger = glob.substr(0, first);
      if (first != std::string::npos) trigger += github_ ? "**" : "*";
      if (!has(triggers, trigger)) triggers.push_back(trigger);
    }
    values_["triggers"] = yaml_list(triggers);
  }

  void add_publishing() {
    const Build* publisher = nullptr;
    Names repositories;
    bool s3 = false;
    for (const Build* build : all_) {
      const recipe::Publish& to = build->publish;
      if ((to.index + to.repository + to.symbols).empty()) continue;
      if (publisher == nullptr) publisher = build;
      if (!to.repository.empty()) repositories.insert(to.repository);
      s3 |= to.index.starts_with("s3://") || to.symbols.starts_with("s3://");
    }
    if (publisher == nullptr) return;
    const bool uploads = !repositories.empty();
    std::erase_if(repositories, [](const auto& name) { return has({"pypi", "testpypi"}, name); });
    const bool trusted = github_ && uploads && repositories.empty();
    const std::string& environment = publisher->ci.environment;
    lists_["publish"].push_back(
        {{"pool", pool(publisher->ci.runner)},
         {"install", install(*publisher)},
         {"trusted", trusted ? "yes" : ""},
         {"attest", trusted ? " --attest" : ""},
         {"environment", environment.empty() ? "" : yaml_text(environment)},
         {"secrets",
          secrets(uploads && !trusted ? Names{"TWINE_USERNAME", "TWINE_PASSWORD"} : Names{}, s3)}});
  }

  const CiOptions& options_;
  bool github_;
  Builds all_;
  std::map<const Build*, std::string> group_of_;
  Names taken_;
  Strings jobs_;
  Variables values_;
  TemplateLists lists_{{"builds", {}}, {"tests", {}}, {"publish", {}}};
};

}  // namespace

std::string ci_pipeline(const std::vector<Build>& builds, const CiOptions& options) {
  return Writer(builds, options).text();
}

}  // namespace felloe::ci
