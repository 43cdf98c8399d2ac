#include "run/plan.hpp"

#include <algorithm>

#include "base/json.hpp"
#include "base/log.hpp"
#include "environment/environment.hpp"
#include "jobs/options.hpp"
#include "jobs/setup.hpp"
#include "recipe/build_json.hpp"
#include "recipe/choose.hpp"
#include "report/table.hpp"

namespace felloe::run {
namespace {

using recipe::Build;

class Lines {
 public:
  void say(const std::string& text) { lines_.push_back(mask_secrets(text)); }
  void list(const std::string& start, const Strings& items) {
    if (!items.empty()) say(start + " " + join(items, ", "));
  }
  void commands(const Strings& commands) {
    for (const std::string& command : commands) say("$ " + command);
  }
  void variables(const Variables& env) {
    for (const auto& [name, value] : env)
      say(fmt::format("$ export {}={}", name, shell_quote(value)));
  }
  Strings take() { return std::move(lines_); }

 private:
  Strings lines_;
};

void describe_compile(const Build& build, Lines& lines) {
  const recipe::Compile& settings = build.compile;
  if (!build.source.git.empty())
    lines.say(fmt::format("clone {} {}", build.source.git, build.source.ref));
  for (const recipe::Options& download : build.source.changes.downloads)
    lines.say("download " + jobs::field_of(download, download.contains("list") ? "list" : "url"));
  lines.list("apply", build.source.changes.patches);
  lines.say(fmt::format("install the build requirements for Python {}", build.id.python.name()));
  lines.list("and also", settings.required);
  lines.variables(settings.env);
  lines.commands(settings.before);
  std::string call = "call the PEP 517 backend's build_wheel";
  for (const auto& [name, values] : settings.config_settings) {
    for (const std::string& value : values) call += " " + shell_quote("-C" + name + "=" + value);
  }
  if (settings.command.empty()) lines.say(call);
  lines.commands(settings.command);
  lines.commands(settings.after);
  lines.commands(settings.cleanup);
  lines.list("keep", settings.outputs);
  lines.list("take the wheels of", settings.more_wheels);
  lines.list("release", settings.artifacts);
}

void describe_finish(const Build& build, Lines& lines) {
  if (!build.wheel.name.empty()) lines.say("rename to " + build.wheel.name);
  if (!build.wheel.local_version.empty())
    lines.say("add the local version " + build.wheel.local_version);
  lines.say(build.repair.enabled ? "repair for " + build.target().tag()
                                 : "check the wheel's own tag");
  lines.list("leave out", build.repair.exclude);
  lines.list("take libraries from", build.repair.from_wheels);
}

void describe_test(const Build& build, const recipe::Test& test, Lines& lines) {
  lines.say(fmt::format("install the wheel for Python {} on the {} runtime", build.id.python.name(),
                        test.runtime.value()));
  lines.list("and also", test.required);
  lines.list("and the programs of", test.packages);
  lines.variables(test.env);
  lines.commands(test.before);
  if (test.command.empty()) lines.say("import its packages and extension modules");
  lines.commands(test.command);
}

Strings describe_job(const engine::Job& job, const Build& build) {
  Lines lines;
  switch (job.step) {
    case Step::environment: {
      const auto description = environment::describe(jobs::shared_setup(build).settings);
      for (const std::string& action : description.actions) lines.say(action);
      break;
    }
    case Step::dependencies:
      lines.variables(build.dependencies.env);
      lines.commands(build.dependencies.command);
      break;
    case Step::sdist:
      lines.say("call the PEP 517 backend's build_sdist");
      break;
    case Step::compile:
      describe_compile(build, lines);
      break;
    case Step::finish:
      describe_finish(build, lines);
      break;
    case Step::scan:
      lines.say("scan the wheel");
      lines.commands(build.scan.command);
      break;
    case Step::test:
      describe_test(build, build.test_of(job.stage), lines);
      break;
  }
  return lines.take();
}

Strings job_names(const Graph& graph, const std::vector<std::size_t>& jobs) {
  Strings names;
  for (const std::size_t job : jobs) names.push_back(graph.jobs[job].name);
  return names;
}

}  // namespace

std::string plan_text(const std::vector<Build>& builds, const Graph& graph, bool commands) {
  std::vector<Strings> rows{{"build", "environment", "folder"}};
  const auto needs_machine = [](const Build& one) { return !recipe::needed_machine(one).empty(); };
  if (std::ranges::any_of(builds, needs_machine)) rows[0].emplace_back("runs on");
  for (const Build& build : builds) {
    const recipe::Environment& environment = build.environment;
    const std::string compiler = environment.compiler ? environment.compiler->name() : "";
    rows.push_back({build.id.text(), fmt::format("{} {}", environment.kind, compiler), build.folder,
                    recipe::needed_machine(build)});
  }
  std::string text =
      fmt::format("{}\n{}, {}:\n", report::render_table(rows), count_of(builds.size(), "build"),
                  count_of(graph.jobs.size(), "job"));
  for (std::size_t i = 0; i < graph.jobs.size(); ++i) {
    text += graph.jobs[i].name + "\n";
    if (!commands) continue;
    for (const std::string& line : describe_job(graph.jobs[i], builds[graph.owners[i]]))
      text += "    " + replace_all(trim(line), "\n", "\n      ") + "\n";
  }
  return text;
}

Json plan_json(const std::vector<Build>& builds, const Graph& graph) {
  Json plan{{"format", 1}, {"builds", Json::array()}, {"jobs", Json::array()}};
  for (std::size_t i = 0; i < builds.size(); ++i) {
    const Build& build = builds[i];
    plan["builds"].push_back({{"id", build.id.text()},
                              {"python", build.id.python},
                              {"platform", build.target()},
                              {"accelerator", build.accelerator()},
                              {"axes", build.id.axes()},
                              {"folder", build.folder},
                              {"runs_on", recipe::needed_machine(build)},
                              {"settings", recipe::public_settings(build)},
                              {"jobs", job_names(graph, graph.jobs_of[i])}});
  }
  for (std::size_t i = 0; i < graph.jobs.size(); ++i) {
    const engine::Job& job = graph.jobs[i];
    plan["jobs"].push_back({{"name", job.name},
                            {"step", job.step},
                            {"needs", job_names(graph, job.prerequisites())},
                            {"after", job_names(graph, job.after)},
                            {"actions", describe_job(job, builds[graph.owners[i]])}});
  }
  return plan;
}

}  // namespace felloe::run
