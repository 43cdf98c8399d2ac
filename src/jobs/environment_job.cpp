#include "jobs/environment_job.hpp"

#include "base/hash.hpp"
#include "jobs/resources.hpp"
#include "store/signature.hpp"

namespace felloe::jobs {

EnvironmentJob::Spec EnvironmentJob::spec_of(const recipe::Build& build) {
  Spec spec{shared_setup(build), build.minimum_versions};
  // Variants that differ only in their flags or in their Python have the same tools.
  spec.setup.settings.code = {.ccache = build.code.ccache};
  spec.setup.settings.environment.python.clear();
  return spec;
}

EnvironmentJob::Output EnvironmentJob::run(const Spec& spec, const Needs& /*needs*/,
                                           const Resources& resources) {
  check_out_source(spec.setup.source, resources);
  const auto environment =
      environment::open_environment(environment_request(spec.setup, resources));
  Output output{.tools = environment->fingerprint()};
  environment->wrap_compilers();
  environment->check_minimum_versions(spec.minimum_versions);

  const auto script =
      environment::setup_file(spec.setup.settings.environment.setup, resources.workspace.project(),
                              resources.placement.recipe_folder);
  if (script) output.tools["the set-up script"] = store::content_digest(*script);
  for (const auto& [request, pins] : resources.provisioner.pins().used())
    output.tools[request] = sha256(join(pins, "\n")).hex();
  // Every build needs uv, but its version is no reason to build the dependencies again.
  environment->uv();
  return output;
}

}  // namespace felloe::jobs
