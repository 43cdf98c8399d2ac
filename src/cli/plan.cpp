#include "run/plan.hpp"

#include "base/console.hpp"
#include "base/json.hpp"
#include "cli/project_options.hpp"
#include "run/driver.hpp"

namespace felloe::cli {
namespace {

class Plan : public Subcommand {
 public:
  About about() const override {
    return {.name = "plan",
            .summary = "Show a project's builds and jobs",
            .task = Task::build,
            .example = "felloe plan --only 'cp312-*'"};
  }

  std::vector<Option> options() override {
    return project_options(project_, {{"--json", &json_, "", "Print JSON, with every setting"}});
  }

  ExitCode run() override {
    project_.read_only = true;
    project_.selection.other_machines = true;
    const run::Project project(project_);
    const run::Graph graph = run::plan_project(project, Step::test);
    Json json = json_ ? run::plan_json(project.builds(), graph) : Json::object();
    if (const auto& translation = project.recipe().translation) {
      json["cibuildwheel"] = {{"identifiers", translation->identifiers},
                              {"left_out", translation->left_out}};
    }
    print(json_ ? pretty_json(json) : run::plan_text(project.builds(), graph, verbose()));
    return ExitCode::success;
  }

 private:
  run::ProjectOptions project_;
  bool json_ = false;
};

const Registered<Plan> registered;

}  // namespace
}  // namespace felloe::cli
