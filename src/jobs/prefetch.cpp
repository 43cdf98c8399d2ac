#include "jobs/prefetch.hpp"

#include <algorithm>

#include "base/child.hpp"
#include "jobs/requirements.hpp"
#include "recipe/project_facts.hpp"

namespace felloe::jobs {
namespace {

// It has a Python and the recipe's indexes, but no compiler, and runs none of the recipe's
// commands.
environment::Request bare_request(const Setup& setup, const Resources& resources) {
  environment::Request request = environment_request(setup, resources);
  request.purpose = environment::Purpose::test;
  request.settings.environment.setup.clear();
  request.settings.environment.before_all.clear();
  request.settings.environment.confine = false;
  return request;
}

// Nothing where it takes the compile job to know which index may be asked for them.
Strings known_requirements(const CompileJob::Spec& spec, const Placement& placement) {
  const Setup& setup = spec.setup;
  if (!placement.source || setup.settings.environment.runs_commands()) return {};
  Strings lines = recipe::read_build_system(placement.source->root / setup.source.project).required;
  extend(lines, spec.build.required);
  return std::ranges::all_of(lines, names_only_a_package) ? lines : Strings{};
}

}  // namespace

void prefetch(const CompileJob::Spec& spec, const Placement& placement) {
  tools::Provisioner provisioner(placement.pins);
  Workspace workspace({});
  const ProcessTree processes;
  const engine::Attempt attempt;
  Journal journal;
  const Resources resources{placement, attempt, workspace, provisioner, journal};
  const auto environment = environment::open_environment(bare_request(spec.setup, resources));
  const fs::path python = environment->python();
  // A machine that had the Python most likely has the rest.
  if (!provisioner.has_installed()) return;

  tools::Venv venv = environment->make_venv(python, workspace.folder() / "venv");
  const Strings lines = known_requirements(spec, placement);
  if (lines.empty()) return;
  venv.consult_pip({}, workspace.folder());
  // No choice of versions is kept, since the compile job may also take what has no wheel. If such a
  // package were built here, with the wrong compiler, uv would reuse it there.
  const auto pins =
      provisioner.pins().find(tools::PythonRequest{environment->pin_target(), lines}.text());
  if (!pins && !placement.pins.lock_file.empty()) return;
  venv.install(
      {.lines = lines, .pins = pins.value_or(Strings{}), .options = {"--only-binary", ":all:"}});
}

}  // namespace felloe::jobs
