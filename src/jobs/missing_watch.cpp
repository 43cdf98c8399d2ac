#include "jobs/missing_watch.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/failed_output.hpp"
#include "base/os.hpp"
#include "jobs/failed_extensions.hpp"
#include "missing/advice.hpp"
#include "missing/blame.hpp"
#include "missing/messages.hpp"
#include "missing/path_trap.hpp"
#include "sbom/sbom.hpp"
#include "wrapper/records.hpp"

namespace felloe::jobs {
namespace {

// These are not in tmp/, which a build may empty.
fs::path trap_folder(const Workspace& workspace) {
  return workspace.folder() / "lookups/path";
}

fs::path pkg_config_log(const Workspace& workspace) {
  return workspace.folder() / "lookups/pkg-config.log";
}

// A setup.py writes its own checks into a temporary folder, or removes them afterwards.
bool is_probe(const wrapper::FailedCall& call, const Workspace& workspace) {
  if (call.is_check) return true;
  if (!call.module.empty()) return false;
  const auto is_temporary = [&](const fs::path& path) {
    std::error_code ignored;
    return is_inside(path, workspace.folder() / "tmp") || !fs::exists(path, ignored);
  };
  if (!call.sources.empty()) return std::ranges::all_of(call.sources, is_temporary);
  return call.output.filename() == "a.out" || is_temporary(call.output.parent_path());
}

std::vector<missing::FailedCompile> failed_compiles(const Workspace& workspace) {
  std::vector<missing::FailedCompile> compiles;
  for (const wrapper::FailedCall& call : wrapper::read_failed_calls(workspace.folder()))
    compiles.push_back({call.diagnostics, is_probe(call, workspace)});
  return compiles;
}

missing::Evidence gather_evidence(const environment::Environment& environment,
                                  const Workspace& workspace) {
  missing::Evidence evidence{.compiles = failed_compiles(workspace),
                             .path_misses = missing::read_path_trap(trap_folder(workspace)),
                             .output = output_of_failed_command()};
  // Some lookups go on through all of PATH after they have found the program.
  std::erase_if(evidence.path_misses, [&](const missing::Need& need) {
    return need.kind == missing::Kind::program && environment.find(need.name).has_value();
  });
  if (fs::exists(pkg_config_log(workspace))) {
    evidence.pkg_config_misses =
        missing::needs_in_pkg_config_log(read_file(pkg_config_log(workspace)));
  }
  return evidence;
}

missing::Situation situation_of(const environment::Environment& environment,
                                const std::string& step, const std::string& cpath) {
  const environment::Settings& settings = environment.settings();
  missing::Situation situation{
      .kind = recipe::rules_of_kind(settings.environment.kind),
      .step = step,
      .packages = settings.environment.packages,
      .cpath = cpath,
      .has_cuda = settings.accelerator.kind == AcceleratorKind::cuda,
      .is_cross = !environment.toolchains().compilers().meson_cross_file().empty(),
      .conda_has_libraries = recipe::rules_of_target(settings.target).conda_has_libraries,
      .has_open_sdk = settings.target.libc == Libc::libsystem && settings.environment.sdk.empty()};
  const fs::path& prefix = environment.toolchains().installation().packages;
  if (!prefix.empty()) {
    for (const sbom::Package& package : sbom::conda_packages(prefix, {"*"}))
      situation.installed.push_back(package.name);
  }
  return situation;
}

}  // namespace

MissingWatch::MissingWatch(environment::Environment& environment, const Resources& resources,
                           std::string step, const Variables& env)
    : environment_(environment),
      resources_(resources),
      step_(std::move(step)),
      cpath_(env.contains("CPATH") ? env.at("CPATH") : "") {
  const fs::path trap = trap_folder(resources.workspace);
  remove_tree(trap.parent_path());
  missing::make_path_trap(trap);
  environment.variables()["PATH"] += path_list_separator + trap.string();
  environment.offer("PKG_CONFIG_LOG", pkg_config_log(resources.workspace));
}

void MissingWatch::explaining(const std::function<void()>& commands) const {
  try {
    commands();
  } catch (const Error& error) {
    // An error that has a hint has been explained already.
    if (!error.hint().empty() || error.code() != ExitCode::failure) throw;
    const missing::Situation situation = situation_of(environment_, step_, cpath_);
    const auto needs = missing::causes_of_failure(
        gather_evidence(environment_, resources_.workspace), situation.installed);
    if (needs.empty()) throw;
    const missing::Advice advice = missing::advise(needs, situation);
    resources_.journal.facts.remedy = advice.remedy;
    throw Error(fmt::format("{}, for lack of {}", error.what(), missing::describe(needs)),
                advice.hint);
  }
}

void MissingWatch::warn_of_omissions(bool wheel_is_pure, const scan::Findings& findings) const {
  const bool lost_extension = std::ranges::any_of(
      findings, [](const scan::Finding& finding) { return finding.rule == failed_extension_rule; });
  if (!wheel_is_pure && !lost_extension) return;
  std::vector<missing::FailedCompile> compiles = failed_compiles(resources_.workspace);
  if (!wheel_is_pure) std::erase_if(compiles, [](const auto& compile) { return compile.is_probe; });
  const auto needs = missing::causes_of_omission(compiles);
  if (needs.empty()) return;
  const missing::Advice advice = missing::advise(needs, situation_of(environment_, step_, cpath_));
  resources_.journal.facts.remedy = advice.remedy;
  resources_.journal.warnings.push_back(fmt::format("code was left out for lack of {}\nhint: {}",
                                                    missing::describe(needs), advice.hint));
}

}  // namespace felloe::jobs
