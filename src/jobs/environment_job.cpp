#include "jobs/environment_job.hpp"

#include "base/hash.hpp"
#include "jobs/freshness.hpp"
#include "jobs/kept_layer.hpp"
#include "jobs/resources.hpp"
#include "store/signature.hpp"

namespace felloe::jobs {

EnvironmentJob::Spec EnvironmentJob::spec_of(const recipe::Build& build) {
  Spec spec{shared_setup(build), build.minimum_versions};
  // Variants that differ only in their flags or in their Python have the same tools.
  spec.setup.settings.code = {.ccache = build.code.ccache};
  spec.setup.settings.environment.python.clear();
  if (!build.environment.before_all.empty()) spec.setup.source.changes = build.source.changes;
  return spec;
}

EnvironmentJob::Output EnvironmentJob::run(const Spec& spec, const Needs& /*needs*/,
                                           const Resources& resources) {
  const std::int64_t began = moment_before_now();
  check_out_source(spec.setup.source, resources);
  const auto environment =
      environment::open_environment(environment_request(spec.setup, resources));
  if (const fs::path& layer = resources.placement.new_layer; !layer.empty()) {
    // The rest is done in a container on that layer, which may have to start more than once.
    resources.journal.facts.layer_holds_secret = layer_holds_secret(spec.setup, layer, began);
    return {};
  }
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
