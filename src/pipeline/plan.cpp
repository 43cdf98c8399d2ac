#include "pipeline/plan.hpp"

#include "base/json.hpp"
#include "base/log.hpp"
#include "environment/conda.hpp"
#include "environment/image.hpp"
#include "pipeline/options.hpp"
#include "pipeline/records.hpp"
#include "recipe/values.hpp"
#include "report/table.hpp"

namespace felloe::pipeline {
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

void describe_environment(const Build& build, Lines& lines) {
  const recipe::Environment& settings = build.environment;
  if (settings.kind == "conda")
    lines.list("install from conda-forge:", environment::conda_specifications(build));
  if (settings.kind == "host") lines.say("use this machine's tools");
  if (!settings.modules.empty()) lines.commands({"module load " + join(settings.modules, " ")});
  if (settings.kind == "container") {
    lines.say(settings.dockerfile.empty() ? "run in the image " + environment::image_name(build)
                                          : "run in an image built from " + settings.dockerfile);
  }
  if (!settings.setup.empty()) lines.say("source " + settings.setup);
}

void describe_compile(const Build& build, Lines& lines) {
  const recipe::Compile& settings = build.compile;
  if (!build.source.git.empty())
    lines.say(fmt::format("clone {} {}", build.source.git, build.source.ref));
  for (const recipe::Options& download : build.source.downloads)
    lines.say("download " + field_of(download, "url"));
  lines.list("apply", build.source.patches);
  lines.say(fmt::format("install the build requirements for Python {}", build.python));
  lines.list("and also", settings.required);
  lines.variables(settings.env);
  lines.commands(settings.before);
  std::string call = "call the PEP 517 backend's build_wheel";
  for (const auto& [name, values] : settings.config_settings) {
    for (const std::string& value : values) call += " " + shell_quote("-C" + name + "=" + value);
  }
  settings.command.empty() ? lines.say(call) : lines.commands(settings.command);
  lines.commands(settings.after);
  lines.list("keep", settings.outputs);
}

Strings describe_job(const std::string& step, const Build& build) {
  Lines lines;
  if (step == "environment") describe_environment(build, lines);
  if (step == "compile") describe_compile(build, lines);
  if (step == "dependencies") {
    lines.variables(build.dependencies.env);
    lines.commands(build.dependencies.command);
  } else if (step == "finish") {
    if (!build.wheel.name.empty()) lines.say("rename to " + build.wheel.name);
    if (!build.wheel.local_version.empty())
      lines.say("add the local version " + build.wheel.local_version);
    lines.say("repair for " + build.platform);
    lines.list("leave out", build.repair.exclude);
    lines.list("take libraries from", build.repair.from_wheels);
  } else if (step == "scan") {
    lines.say("scan the wheel");
    lines.commands(build.scan.command);
  } else if (step == "test") {
    lines.say(fmt::format("install the wheel for Python {} on the {} runtime", build.python,
                          build.test.runtime));
    lines.list("and also", build.test.required);
    lines.variables(build.test.env);
    lines.commands(build.test.before);
    build.test.command.empty() ? lines.say("import its packages and extension modules")
                               : lines.commands(build.test.command);
  }
  return lines.take();
}

Strings names_of(const Graph& graph, const std::vector<std::size_t>& jobs) {
  Strings names;
  for (const std::size_t job : jobs) names.push_back(graph.jobs[job].name);
  return names;
}

}  // namespace

std::string plan_text(const Graph& graph, bool commands) {
  std::vector<Strings> rows{{"build", "environment", "folder"}};
  for (const Build& build : graph.builds)
    rows.push_back(
        {build.id, build.environment.kind + " " + build.environment.compiler, build.folder});
  std::string text =
      fmt::format("{}\n{}, {}:\n", report::render_table(rows),
                  count_of(graph.builds.size(), "build"), count_of(graph.jobs.size(), "job"));
  for (std::size_t i = 0; i < graph.jobs.size(); ++i) {
    text += graph.jobs[i].name + "\n";
    for (const std::string& line :
         commands ? describe_job(graph.jobs[i].step, graph.builds[graph.owners[i]]) : Strings{}) {
      text += "    " + replace_all(trim(line), "\n", "\n      ") + "\n";
    }
  }
  return text;
}

Json plan_json(const Graph& graph) {
  Json builds = Json::array();
  for (std::size_t i = 0; i < graph.builds.size(); ++i) {
    const Build& build = graph.builds[i];
    Strings jobs;
    for (const std::string& step : steps()) {
      if (graph.jobs_of[i].contains(step))
        jobs.push_back(graph.jobs[graph.jobs_of[i].at(step)].name);
    }
    builds.push_back({{"id", build.id},
                      {"python", build.python},
                      {"platform", build.platform},
                      {"accelerator", build.accelerator},
                      {"axes", build.axes},
                      {"folder", build.folder},
                      {"settings", public_settings(build)},
                      {"jobs", jobs}});
  }
  Json jobs = Json::array();
  for (std::size_t i = 0; i < graph.jobs.size(); ++i) {
    const engine::Job& job = graph.jobs[i];
    jobs.push_back({{"name", job.name},
                    {"step", job.step},
                    {"needs", names_of(graph, job.needs)},
                    {"after", names_of(graph, job.after)},
                    {"actions", describe_job(job.step, graph.builds[graph.owners[i]])}});
  }
  return {{"format", 1}, {"builds", builds}, {"jobs", jobs}};
}

}  // namespace felloe::pipeline
