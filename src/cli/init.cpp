#include "base/console.hpp"
#include "cli/project_options.hpp"
#include "recipe/first_recipe.hpp"
#include "run/probe.hpp"

namespace felloe::cli {
namespace {

class Init : public Subcommand {
 public:
  About about() const override {
    return {.name = "init",
            .summary = "Write a first recipe, from cibuildwheel's settings where there are any",
            .task = Task::build,
            .example = "felloe init --python 3.12,3.13"};
  }

  std::vector<Option> options() override {
    return {
        {"SOURCE", &project_.source, "", "A folder or an sdist; by default the current folder"},
        {"--python", &project_.selection.pythons, "3.12,3.13", "Build for these Pythons"},
        {"--platform", &project_.selection.platforms, "TAG", "Build for these platforms"},
        {"--config", &project_.config, "FILE", "The file with [tool.cibuildwheel]"},
        {"--containers", &containers_, "", "Build in containers, as cibuildwheel does"},
        {"--probe", &probe_, "", "Build, add what is missing, and write the recipe that worked"},
        jobs_option(jobs_),
        {"-o,--output", &output_, "FILE",
         "Where to write it, or - for standard output; by default felloe.toml"}};
  }

  ExitCode run() override {
    project_.read_only = true;
    if (containers_) project_.settings = {"environment.kind=container"};
    const run::Project project(project_);
    const recipe::Recipe& found = project.recipe();
    if (!found.file.empty() && !found.translation) {
      throw Error(fmt::format("{} is a recipe already", found.file),
                  probe_ ? "`felloe build` gives the line for each library that it lacks" : "",
                  ExitCode::usage);
    }
    std::string text = found.translation
                           ? recipe::translated_recipe(*found.translation)
                           : recipe::guessed_recipe(project.folder(), project.builds(), !probe_);
    if (probe_) {
      if (output_ != "-") check_is_free(destination());
      text =
          run::probe_recipe(project_, text, {.cores = core_budget(jobs_), .show_logs = verbose()});
    }
    if (output_ == "-") {
      print(text);
      return ExitCode::success;
    }
    const fs::path file = destination();
    check_is_free(file);
    write_file(file, text);
    run::ProjectOptions next{.source = project_.source};
    if (output_ || !fs::is_directory(project_.source)) next.config = file;
    say(fmt::format("wrote {}; next: {}\n", file, build_command(next)));
    return ExitCode::success;
  }

 private:
  fs::path destination() const {
    if (output_) return *output_;
    const fs::path folder = fs::is_directory(project_.source) ? project_.source : ".";
    return (folder / "felloe.toml").lexically_normal();
  }

  static void check_is_free(const fs::path& file) {
    if (fs::exists(fs::symlink_status(file)))
      throw Error(fmt::format("{} exists already", file), "choose another name with -o",
                  ExitCode::usage);
  }

  run::ProjectOptions project_;
  std::optional<std::string> output_;
  std::optional<unsigned> jobs_;
  bool containers_ = false;
  bool probe_ = false;
};

const Registered<Init> registered;

}  // namespace
}  // namespace felloe::cli
