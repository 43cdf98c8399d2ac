#include "base/hash.hpp"
#include "pipeline/jobs.hpp"
#include "store/signature.hpp"

namespace felloe::pipeline {

void run_environment(Workspace& workspace) {
  workspace.check_out_source();
  environment::Environment environment = workspace.open_environment(environment::Purpose::compile);
  Variables& outputs = workspace.result().outputs;
  outputs = environment.fingerprint();
  environment.wrap_compilers();
  environment.check_minimum_versions();
  if (const auto script =
          environment::setup_file(workspace.build().environment.setup, workspace.project(),
                                  workspace.spec("recipe folder"))) {
    outputs["the set-up script"] = store::content_digest(*script);
  }
  for (const auto& [request, pins] : workspace.provisioner().pins().used())
    outputs[request] = sha256(join(pins, "\n")).hex();
}

}  // namespace felloe::pipeline
