#include "pipeline/run.hpp"

#include <algorithm>

#include "base/json.hpp"
#include "base/log.hpp"
#include "recipe/build_json.hpp"

namespace felloe::pipeline {
namespace {

constexpr int run_format = 1;

}  // namespace

Json to_json(const Run& run) {
  Json builds = Json::array();
  for (std::size_t i = 0; i < run.graph.builds.size(); ++i) {
    recipe::Build build = run.graph.builds[i];
    build.sign.command.clear();
    build.authenticode = {};
    build.symbols.upload_command.clear();
    const Origin& origin = run.origins[i];
    builds.push_back(
        {{"build", mask_secrets(recipe::encode(build))},
         {"jobs", run.graph.jobs_of[i]},
         {"origin", {origin.commit, origin.branch, origin.url, origin.digest, origin.dirty}}});
  }
  return {{"format", run_format},
          {"id", run.id},
          {"project", run.project},
          {"command", run.command},
          {"folder", run.folder.string()},
          {"recipe_folder", run.recipe_folder.string()},
          {"started", run.started},
          {"builds", builds},
          {"jobs", run.graph.jobs},
          {"owners", run.graph.owners},
          {"outcomes", run.outcomes},
          {"until", run.until},
          {"store", run.store},
          {"output", fs::absolute(run.output / ".").lexically_normal().string()},
          {"on_slurm", run.on_slurm},
          {"rebuild", run.rebuild},
          {"retries", run.retries}};
}

Run run_from_json(const Json& json) {
  if (json.at("format") != run_format)
    throw Error("the run was written by a newer felloe", "upgrade felloe");
  const auto text = [&](const char* name) { return json.at(name).get<std::string>(); };
  Run run{.id = text("id"),
          .project = text("project"),
          .command = text("command"),
          .folder = text("folder"),
          .recipe_folder = text("recipe_folder"),
          .started = json.at("started").get<double>(),
          .outcomes = json.at("outcomes").get<std::vector<engine::Outcome>>(),
          .until = text("until"),
          .store = text("store"),
          .output = text("output"),
          .on_slurm = json.at("on_slurm").get<bool>(),
          .rebuild = json.at("rebuild").get<bool>(),
          .retries = json.at("retries").get<unsigned>()};
  from_json(json.at("jobs"), run.graph.jobs);
  from_json(json.at("owners"), run.graph.owners);
  for (const Json& entry : json.at("builds")) {
    run.graph.builds.push_back(recipe::decode(entry.at("build").get<std::string>()));
    from_json(entry.at("jobs"), run.graph.jobs_of.emplace_back());
    const Json& origin = entry.at("origin");
    run.origins.push_back({origin.at(0).text(), origin.at(1).text(), origin.at(2).text(),
                           origin.at(3).text(), origin.at(4).get<bool>()});
  }
  return run;
}

fs::path state_file(const fs::path& run_folder) {
  return run_folder / "state.json";
}

bool Run::wanted(std::size_t job) const {
  return std::ranges::find(steps(), graph.jobs[job].step) <= std::ranges::find(steps(), until);
}

bool Run::is_over(std::size_t build) const {
  return std::ranges::all_of(graph.jobs_of[build], [&](const auto& job) {
    return !wanted(job.second) || outcomes[job.second].over();
  });
}

const engine::Outcome* Run::outcome(std::size_t build, const std::string& step) const {
  const auto job = graph.jobs_of[build].find(step);
  return job != graph.jobs_of[build].end() && wanted(job->second) ? &outcomes[job->second]
                                                                  : nullptr;
}

std::string Run::note(std::size_t build, const std::string& step, const std::string& name) const {
  const engine::Outcome* found = outcome(build, step);
  return found != nullptr && found->result.notes.contains(name) ? found->result.notes.at(name) : "";
}

}  // namespace felloe::pipeline
