#include "pipeline/inputs.hpp"

#include "base/hash.hpp"
#include "environment/environment.hpp"
#include "environment/gpu.hpp"
#include "environment/runtime.hpp"
#include "environment/wine.hpp"
#include "pipeline/options.hpp"
#include "recipe/build_json.hpp"
#include "recipe/placeholders.hpp"
#include "store/signature.hpp"

namespace felloe::pipeline {
namespace {

using engine::Job;
using recipe::Build;

constexpr std::string_view path_mark = "path ";
constexpr std::string_view pins_mark = "the choice of ";

// The words of shell text that could be paths.
Strings path_words(std::string text) {
  for (char& c : text) {
    if (contains("\"';&|()<>=,:\\", {&c, 1})) c = ' ';
  }
  return split_words(text);
}

class JobInputs {
 public:
  JobInputs(Job& job, const Build& whole, Project& project)
      : job_(job), build_(recipe::decode(job.spec.at("build"))), project_(project), whole_(whole) {}

  void add() {
    job_.spec["recipe folder"] = project_.recipe().folder;
    Strings passed = build_.environment.pass;
    extend(passed, build_.test.pass);
    for (const auto& [name, value] : environment::passed_variables(passed)) {
      if (!glob_match_any(build_.environment.secrets, name))
        job_.inputs["variable " + name] = sha256(value).hex();
    }
    for (const std::string& word : path_words(job_.spec["build"])) {
      if (const auto parts = split_once(word, "{recipe}/"); parts && !contains(word, "{recipe}/{"))
        add_file(std::string(parts->second), false);
    }
    for (const std::string& patch : build_.source.patches) add_file(patch, true);
    if (!build_.scan.baseline.empty()) add_file(build_.scan.baseline, true);
    for (const recipe::Options& component : build_.sbom.components) {
      if (component.contains("license-file")) add_file(field_of(component, "license-file"), false);
    }
    for (const Strings* requirements : {&build_.compile.required, &build_.test.required}) {
      for (const std::string& requirement : *requirements) {
        if (const auto file = requirements_file(requirement)) add_file(*file, false);
      }
    }
    add_source();
    std::string key_files;
    for (const fs::path& file : code_signer(build_, project_.recipe().folder)->key_files())
      key_files += file.string();
    if (!key_files.empty()) job_.inputs["the signing key"] = sha256(key_files).hex();
    add_machine_inputs(job_, build_);
    // Their values are in no key, so a scan for them is never skipped.
    if (job_.step == "scan")
      job_.always = !build_.environment.secrets.empty() || !build_.scan.command.empty();
  }

 private:
  void add_file(const std::string& name, bool must_exist) {
    const fs::path file = project_.recipe().folder /
                          replace_all(replace_all(name, "{recipe}/", ""), "{project}/", "");
    if (must_exist && !fs::is_regular_file(file))
      throw Error(fmt::format("{}: there is no file {}", whole_.id, file), "", ExitCode::usage);
    job_.inputs["file " + name] = store::content_digest(file);
  }

  // Nothing for all of it.
  std::optional<Strings> source_patterns() const {
    Strings patterns;
    if (job_.step == "dependencies" && !build_.dependencies.inputs.empty()) {
      const source::Snapshot& snapshot = *project_.state(whole_.source).snapshot;
      patterns = build_.dependencies.inputs;
      for (const std::string& pattern : patterns) {
        if (!snapshot.has_match(pattern) && build_.source.downloads.empty() &&
            build_.source.patches.empty()) {
          throw Error(fmt::format("dependencies.inputs: {} matches no file", pattern), "",
                      ExitCode::usage);
        }
      }
      for (const std::string& word :
           path_words(join(build_.dependencies.command, " ") + " " + build_.environment.setup)) {
        const std::string name = replace_all(word, "{project}/", "");
        std::error_code too_long;
        if (!name.starts_with('/') &&
            fs::is_regular_file(snapshot.root() / snapshot.project() / name, too_long))
          patterns.push_back(name);
      }
      return patterns;
    }
    const Strings used = recipe::placeholders_in(job_.spec["build"]);
    if (job_.step != "test" || has(used, "project") || has(used, "source") ||
        !build_.environment.setup.empty())
      return std::nullopt;
    for (const std::string& requirement : build_.test.required) {
      if (requirements_file(requirement) || requirement.starts_with('.')) return std::nullopt;
    }
    return build_.test.sources;
  }

  void add_source() {
    if (job_.step == "scan" || (job_.step == "environment" && build_.environment.setup.empty()))
      return;
    const auto patterns = source_patterns();
    if (patterns && patterns->empty()) return;
    const SourceState& state = project_.state(whole_.source);
    const source::Snapshot& snapshot = *state.snapshot;
    job_.spec["root"] = snapshot.root();
    job_.spec["project"] = snapshot.project();
    job_.spec["project name"] = project_.name();
    job_.spec["patterns"] = join(patterns.value_or(Strings{}), "\n");
    for (const fs::path& objects : snapshot.git_objects())
      job_.spec["git objects"] += objects.string() + "\n";
    const bool whole_history = !patterns && (job_.step == "compile" || job_.step == "dependencies");
    if (whole_history || job_.step == "finish")
      job_.inputs["the source's date"] = job_.spec["date"] = state.date;
    if (whole_history) job_.inputs["the git state"] = state.git_key;
    for (const recipe::Options& component : build_.sbom.components) {
      if (component.contains("license-file")) job_.inputs["the source"] = state.files_key;
    }
    // These two see the source, but give what they found of it as outputs, or only run its set-up
    // script.
    if (job_.step == "environment" || job_.step == "finish") return;
    job_.inputs["the source"] = patterns ? snapshot.files_key(*patterns) : state.files_key;
    job_.inputs["the project's folder"] = snapshot.project();
  }

  Job& job_;
  Build build_;
  Project& project_;
  const Build& whole_;
};

}  // namespace

void add_inputs(Graph& graph, Project& project, const tools::PinSources& pins, bool tests_alone) {
  const std::string program = sha256_of_file(own_executable()).hex();
  for (std::size_t i = 0; i < graph.jobs.size(); ++i) {
    Job& job = graph.jobs[i];
    job.inputs["felloe itself"] = program;
    job.spec.insert({{"lock file", pins.lock_file},
                     {"choices", pins.choices},
                     {"locking", pins.locking ? "yes" : ""},
                     {"offline", pins.offline ? "yes" : ""},
                     {"refresh", pins.refresh ? "yes" : ""}});
    if (!tests_alone || job.step == "test" || job.step == "environment")
      JobInputs(job, graph.builds[graph.owners[i]], project).add();
  }
}

void add_machine_inputs(Job& job, const Build& build) {
  if (job.step != "test") return;
  if (os_of(build) == Os::windows)
    job.inputs["the machine's wine"] = environment::WineRuntime::find_wine().value_or("");
  const bool cares = build.accelerator != "cpu" || !build.test.needs.empty();
  job.inputs["the machine's GPU"] = cares && environment::has_gpu(build.accelerator) ? "yes" : "no";
  job.inputs["the machine's CPU"] =
      join(environment::missing_cpu_features(build.compile.cpu_level), " ");
}

tools::PinSources pin_sources(const Variables& spec) {
  return {spec.at("lock file"), spec.at("choices"), !spec.at("locking").empty(),
          !spec.at("offline").empty(), !spec.at("refresh").empty()};
}

std::string observed_path(const fs::path& path) {
  return std::string(path_mark) + path.string();
}

std::string observed_pins(const std::string& request) {
  return std::string(pins_mark) + request;
}

std::string observe(const tools::Pins& pins, const std::string& name) {
  if (name.starts_with(path_mark)) return store::signature_of(name.substr(path_mark.size()));
  const auto chosen = pins.find(name.substr(pins_mark.size()));
  return chosen ? sha256(join(*chosen, "\n")).hex() : "";
}

std::optional<std::string> requirements_file(std::string_view requirement) {
  for (const std::string_view option : {"--requirement=", "--requirement ", "-r"}) {
    if (requirement.starts_with(option))
      return std::string(trim(requirement.substr(option.size())));
  }
  return requirement.ends_with(".txt") && !contains(requirement, "://")
             ? std::optional(std::string(requirement))
             : std::nullopt;
}

}  // namespace felloe::pipeline
