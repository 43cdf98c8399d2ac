#include "toolchain/cuda.hpp"

#include "toolchain/conda_packages.hpp"
#include "toolchain/wrappers.hpp"
#include "tools/venv.hpp"

namespace felloe::toolchain {
namespace {

// "90a" for "sm_90a"
std::string number_of(const std::string& target) {
  return target.substr(target.find('_') + 1);
}

// conda-forge spreads a toolkit over its prefix. These links give it the layout of NVIDIA's
// installer, which build systems expect.
Variables installer_layout(const fs::path& prefix) {
  const fs::path target = cuda_target_folder(prefix, host_arch());
  return {{"include", target / "include"},
          {"lib", target / "lib"},
          {"lib64", target / "lib"},
          {"nvvm", prefix / "nvvm"},
          {"targets", prefix / "targets"}};
}

}  // namespace

Variables cuda_target_variables(const Strings& targets) {
  if (targets.empty()) return {};
  Strings cmake;
  Strings torch;
  for (const std::string& target : targets) {
    const bool is_ptx = target.starts_with("compute_");
    std::string number = number_of(target);
    cmake.push_back(number + (is_ptx ? "-virtual" : "-real"));
    // To PyTorch, "9.0+PTX" means both sm_90 and compute_90.
    if (!is_ptx && has(targets, "compute_" + number)) continue;
    number.insert(number.find_last_of("0123456789"), ".");
    torch.push_back(is_ptx ? number + "+PTX" : number);
  }
  return {{"CUDAARCHS", join(cmake, ";")}, {"TORCH_CUDA_ARCH_LIST", join(torch, ";")}};
}

void add_cuda_packages(const Settings& settings, tools::CondaRequest& request) {
  const recipe::Environment& environment = settings.environment;
  if (environment.toolkit.empty()) {
    extend(request.specs, {"cuda-nvcc-impl", "cuda-nvcc-tools", "cuda-cudart-dev",
                           "cuda-cudart-static", "cuda-driver-dev"});
  }
  if (!environment.cudnn.empty()) request.specs.push_back("cudnn=" + environment.cudnn);
  if (!request.specs.empty())
    request.specs.push_back("cuda-version=" + settings.accelerator.version.text());
  // CUDA's tools need a newer glibc than the code that they link does. The audit checks that code.
  if (conda_glibc(settings.target) == Series{2, 17}) request.oldest_system = "2.28";
}

fs::path cuda_target_folder(const fs::path& prefix, Arch arch) {
  return prefix / "targets" / (name_of(arch) + "-linux");
}

Cuda::Cuda(ToolkitSource source)
    : GpuToolkit({.compiler = "nvcc",
                  .version_mark = ", release ",
                  .folder_variables = {"CUDA_HOME", "CUDA_PATH", "EBROOTCUDA"},
                  .usual_folder = "/usr/local/cuda",
                  .windows_variable = "CUDA_PATH"},
                 source) {}

void Cuda::configure(const Request& request, const Installation&, Variables& variables) const {
  variables.merge(cuda_target_variables(request.settings.code.gpu_targets));
}

fs::path Cuda::wrap(const fs::path& toolkit, const Request& request,
                    const Installation& installation, JobVariables& variables) const {
  Strings targets;
  for (const std::string& target : request.settings.code.gpu_targets)
    targets.push_back(fmt::format("-gencode=arch=compute_{},code={}", number_of(target), target));
  const auto host = variables.find(variables.value_or("CXX", "g++"));
  const fs::path ccache = host ? installation.ccache : fs::path();
  const Series version = request.settings.accelerator.version;
  FolderContent content;
  content.files["bin/nvcc"] = compiler_wrapper(toolkit / "bin/nvcc", {.gpu_targets = targets},
                                               {.driver = wrapper::Driver::nvcc,
                                                .host_compiler = host.value_or(""),
                                                .ccache = ccache,
                                                .portable = request.settings.target.is_portable(),
                                                .takes_source_path = version >= Series{12, 0},
                                                .takes_seed = version >= Series{12, 9}});
  const bool from_conda = toolkit == installation.packages;
  if (from_conda) content.links = installer_layout(toolkit);
  const fs::path wrappers = make_tool_folder(request.provisioner, "cuda", content);

  fs::path home = from_conda ? wrappers : toolkit;
  for (const char* name : {"CUDA_HOME", "CUDA_PATH", "CUDAToolkit_ROOT"})
    variables.offer(name, home);
  for (const char* name : {"CUDACXX", "PYTORCH_NVCC"}) variables.offer(name, wrappers / "bin/nvcc");
  if (host) variables.offer("CUDAHOSTCXX", *host);
  if (!request.settings.environment.cudnn.empty())
    variables.offer("CUDNN_ROOT", installation.packages);
  tools::prepend_path(variables.values(), "PATH", wrappers / "bin");
  return home;
}

}  // namespace felloe::toolchain
