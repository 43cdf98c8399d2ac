#include "run/probe.hpp"

#include <set>

#include "base/console.hpp"
#include "base/interrupt.hpp"
#include "missing/remedy.hpp"
#include "recipe/first_recipe.hpp"
#include "run/delivery.hpp"
#include "run/driver.hpp"
#include "run/summary.hpp"

namespace felloe::run {
namespace {

// What is missing is the same for every Python.
Strings first_build_of_each_variant(ProjectOptions options) {
  options.read_only = true;
  const Project project(options);
  Strings ids;
  std::set<std::string> variants;
  for (const recipe::Build& build : project.builds()) {
    if (variants.insert(build.id.variant.name()).second) ids.push_back(build.id.text());
  }
  return ids;
}

struct Round {
  missing::Remedy remedy;
  std::string failure;  // as it is shown; empty where every build passed
  Strings ids;
};

std::string describe_failures(const Run& run) {
  const Reports reports = reports_of(run);
  std::string text;
  std::set<std::size_t> shown;
  for (std::size_t i = 0; i < reports.size(); ++i) {
    const BuildReport& report = reports[i];
    // A wheel that only another machine can test is as good as this one can make it.
    if (report.verdict == Verdict::passed || report.verdict == Verdict::pending) continue;
    if (!report.failed_job) {
      text += describe(Error(run.builds[i].id.text() + ": " + report.reason, report.hint));
    } else if (shown.insert(*report.failed_job).second) {
      text += describe_failure(run, *report.failed_job);
    }
  }
  return mask_secrets(text);
}

Round build_once(ProjectOptions options, const Execution& execution) {
  options.selection.only = first_build_of_each_variant(options);
  Driver driver(options, {});
  driver.execute(execution);
  check_interrupt();
  Round round{.failure = describe_failures(driver.run()), .ids = options.selection.only};
  for (const engine::Outcome& outcome : driver.run().outcomes)
    round.remedy.add(facts_of(outcome).remedy);
  return round;
}

Strings settings_text(const missing::Remedy& remedy) {
  Strings settings;
  for (const missing::RecipeLine& line : missing::recipe_lines(remedy, "build"))
    settings.push_back(fmt::format("{}.{} = {}", line.table, line.key, line.value));
  return settings;
}

}  // namespace

std::string probe_recipe(const ProjectOptions& project, const std::string& first_recipe,
                         const Execution& execution) {
  const TempDir folder;
  ProjectOptions options{.source = project.source, .config = folder.path() / "felloe.toml"};
  missing::Remedy found;
  // Each round but the last adds something from a table of fixed size, so this ends.
  while (true) {
    const Strings settings = settings_text(found);
    std::string text = recipe::with_settings(first_recipe, settings);
    write_file(*options.config, text);
    const Round round = build_once(options, execution);

    const missing::Remedy before = found;
    found.add(round.remedy);
    if (found != before) {
      say(fmt::format("trying again with {}\n", join(settings_text(found), " and ")));
    } else if (round.failure.empty()) {
      say(fmt::format("built {}\n", join(round.ids, ", ")));
      return text;
    } else {
      say(round.failure);
      throw Error("no recipe was written, since the build still fails",
                  fmt::format("`felloe init` with no --probe writes one to work on{}",
                              settings.empty() ? "" : "; add " + join(settings, " and ")));
    }
  }
}

}  // namespace felloe::run
