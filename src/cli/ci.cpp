#include "base/console.hpp"
#include "base/log.hpp"
#include "ci/pipeline.hpp"
#include "cli/project_options.hpp"

namespace felloe::cli {
namespace {

class Ci : public Subcommand {
 public:
  About about() const override {
    return {.name = "ci",
            .summary = "Write a pipeline for GitHub Actions, Azure Pipelines or GitLab CI",
            .task = Task::release,
            .example = "felloe ci github -o .github/workflows/wheels.yml"};
  }

  std::vector<Option> options() override {
    std::vector<Option> all = project_options(
        project_,
        {{"-o,--output", &output_, "FILE", "Where it goes; by default it is printed"},
         {"--check", &check_, "", "Write nothing, and fail unless that file is up to date"},
         {"--store", &options_.store, "LOCATION",
          "A store that all machines reach, in place of artifacts"}});
    all.insert(all.begin(), {"SERVICE", &service_, "", "github, azure or gitlab", true});
    return all;
  }

  ExitCode run() override {
    const auto service = find_named<ci::Service>(service_);
    if (!service) {
      throw Error("there is no pipeline for " + service_,
                  "the choices are github, azure and gitlab", ExitCode::usage);
    }
    options_.service = *service;
    if (check_ && !output_) throw Error("--check needs -o", "", ExitCode::usage);
    project_.read_only = true;
    project_.selection.other_machines = true;
    project_.selection.occasion = recipe::Occasion::push_to_main;
    run::Project project(project_);
    describe_commands();
    options_.recipe_folder = project.recipe().folder;
    const bool is_users_folder = project_.config || fs::is_directory(project_.source);
    if (is_users_folder && !project.builds().at(0).ci.felloe.empty())
      options_.recipe_folder_in_checkout = in_checkout(options_.recipe_folder.string());
    const std::string text =
        ci::ci_pipeline({project.builds(), project.builds_for(recipe::Occasion::any_branch),
                         project.builds_for(recipe::Occasion::any_tag),
                         project.builds_for(recipe::Occasion::schedule)},
                        options_);
    if (check_ && read_file(*output_) != text)
      throw Error(*output_ + " does not match the recipe", "run this again without --check");
    if (output_ && !check_) {
      write_file(*output_, text);
      say(fmt::format("wrote {} for {}; commit it\n", *output_,
                      count_of(project.builds().size(), "build")));
    }
    if (!output_) print(text);
    return ExitCode::success;
  }

 private:
  // The pipeline's commands run at the top of a checkout, wherever that is.
  std::string in_checkout(const std::string& path) const {
    if (!fs::exists(path)) return mask_secrets(path);
    const fs::path named = fs::canonical(path);
    const fs::path here = fs::current_path();
    for (const fs::path& start : {fs::weakly_canonical(fs::absolute(project_.source)), here}) {
      for (fs::path top = start; top != top.parent_path(); top = top.parent_path()) {
        if (fs::exists(top / ".git") && is_inside(named, top)) return named.lexically_relative(top);
      }
    }
    for (const fs::path& top : {here, fs::weakly_canonical(fs::absolute(project_.source))}) {
      if (fs::is_directory(top) && is_inside(named, top)) return named.lexically_relative(top);
    }
    warn(path + " is outside the checkout, and must be there on every machine");
    return named;
  }

  void describe_commands() {
    Strings arguments{in_checkout(project_.source)};
    const auto add = [&](const std::string& flag, const Strings& values) {
      for (const std::string& value : values) extend(arguments, {flag, mask_secrets(value)});
    };
    if (project_.config) add("--config", {in_checkout(*project_.config)});
    add("--python", project_.selection.pythons);
    add("--platform", project_.selection.platforms);
    add("--set", project_.settings);
    if (project_.offline) arguments.emplace_back("--offline");
    options_.build = {"felloe", "build"};
    extend(options_.build, arguments);

    add("--only", project_.selection.only);
    add("--skip", project_.selection.skip);
    options_.selected = !project_.selection.only.empty() || !project_.selection.skip.empty();
    if (!options_.store.empty()) add("--store", {options_.store});
    arguments.insert(arguments.begin(), {"felloe", "ci", service_});
    options_.command = Command{arguments}.display();
  }

  run::ProjectOptions project_;
  std::string service_;
  ci::CiOptions options_;
  std::optional<std::string> output_;
  bool check_ = false;
};

const Registered<Ci> registered;

}  // namespace
}  // namespace felloe::cli
