// Readies a build's virtual environment for compiling a PyTorch extension.
#pragma once

#include "jobs/compile_job.hpp"

namespace felloe::environment {
class Environment;
}

namespace felloe::jobs {

// What an installed torch was built for. A version is empty where it has no such code.
struct TorchFacts {
  std::string version, cuda, hip;
};
FELLOE_FIELDS(TorchFacts, version, cuda, hip)

// Throws where an extension for `accelerator` cannot work with that torch. Gives any warnings.
Strings check_torch_suits(const TorchFacts& torch, const Accelerator& accelerator);

// Build scripts ask torch for the machine's GPUs to choose their sources. This makes torch answer
// with the variant's GPUs. Returns false where the build has no torch, or no use for the answer.
bool stand_in_for_gpus(const environment::Settings& settings, bool is_torch_extension,
                       const fs::path& site_packages);

// Calls stand_in_for_gpus. For a PyTorch extension, it also checks that torch suits the variant,
// and adds the headers that torch needs.
void prepare_for_torch(const CompileJob::Spec& spec, const fs::path& python,
                       const fs::path& site_packages, environment::Environment& environment,
                       const Resources& resources);

}  // namespace felloe::jobs
