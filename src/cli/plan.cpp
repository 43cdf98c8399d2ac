#include "pipeline/plan.hpp"

#include "base/console.hpp"
#include "base/json.hpp"
#include "cli/project_options.hpp"
#include "recipe/keys.hpp"

namespace felloe::cli {
namespace {

class Plan : public Subcommand {
 public:
  About about() const override { return {"plan", "Show a project's builds and jobs"}; }

  std::vector<Option> options() override {
    return project_options(project_, {{"--json", &json_, "", "Print JSON, with every setting"}});
  }

  ExitCode run() override {
    project_.read_only = true;
    pipeline::Project project(project_);
    const pipeline::Graph graph = pipeline::plan_graph(project, "test");
    print(json_ ? pretty_json(pipeline::plan_json(graph)) : pipeline::plan_text(graph, verbose()));
    return ExitCode::success;
  }

 private:
  pipeline::ProjectOptions project_;
  bool json_ = false;
};

class Keys : public Subcommand {
 public:
  About about() const override { return {"keys", "List the keys of a recipe"}; }
  std::vector<Option> options() override { return {}; }

  ExitCode run() override {
    print(recipe::keys_as_markdown());
    return ExitCode::success;
  }
};

const Registered<Plan> registered;
const Registered<Keys> registered_keys;

}  // namespace
}  // namespace felloe::cli
