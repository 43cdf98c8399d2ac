#include "toolchain/rocm.hpp"

#include "toolchain/build_systems.hpp"
#include "toolchain/wrappers.hpp"
#include "tools/venv.hpp"
#include "wrapper/ccache.hpp"

namespace felloe::toolchain {

Variables rocm_target_variables(const Strings& targets) {
  if (targets.empty()) return {};
  return {{"PYTORCH_ROCM_ARCH", join(targets, ";")},
          {"GPU_TARGETS", join(targets, ";")},
          {"AMDGPU_TARGETS", join(targets, ";")},
          {"HCC_AMDGPU_TARGET", join(targets, ",")}};
}

// hipcc uses its flags for the device's code too, so hardening and debug information are marked as
// the host's. It passes flags through a shell unquoted, so none with a path is kept.
Strings hipcc_flags(const Strings& cxx_flags) {
  Strings flags;
  for (const std::string& flag : cxx_flags) {
    if (flag.starts_with("-D_GLIBCXX") || flag.starts_with("-m")) flags.push_back(flag);
    if (flag.starts_with("-fstack") || flag.starts_with("-fcf") || flag.starts_with("-g"))
      extend(flags, {"-Xarch_host", flag});
  }
  return flags;
}

Rocm::Rocm(ToolkitSource source)
    : GpuToolkit({.compiler = "hipcc",
                  .version_mark = "HIP version: ",
                  .folder_variables = {"ROCM_PATH", "HIP_PATH"},
                  .usual_folder = "/opt/rocm",
                  .windows_variable = "HIP_PATH",
                  .version_file = ".info/version"},
                 source) {}

void Rocm::configure(const Request& request, const Installation&, Variables& variables) const {
  variables.merge(rocm_target_variables(request.settings.code.gpu_targets));
  // No wrapper calls ccache for ROCm's compilers, so the project's own use of it must go on.
  wrapper::allow_any_ccache(variables);
}

std::string Rocm::cmake_lines(const Request& request, const Installation&) const {
  const Strings& targets = request.settings.code.gpu_targets;
  if (targets.empty()) return "";
  std::string text;
  for (const char* name : {"CMAKE_HIP_ARCHITECTURES", "GPU_TARGETS", "AMDGPU_TARGETS"})
    text += cmake_set_cached(name, targets);
  return text;
}

fs::path Rocm::wrap(const fs::path& toolkit, const Request& request,
                    const Installation& installation, JobVariables& variables) const {
  Strings targets;
  for (const std::string& target : request.settings.code.gpu_targets)
    targets.push_back("--offload-arch=" + target);
  FolderContent content;
  content.files["bin/hipcc"] = compiler_wrapper(
      toolkit / "bin/hipcc", {.first = hipcc_flags(installation.cxx_flags), .gpu_targets = targets},
      {.driver = wrapper::Driver::hipcc, .portable = request.settings.target.is_portable()});
  const fs::path wrappers = make_tool_folder(request.provisioner, "rocm", content);
  for (const char* name : {"ROCM_PATH", "ROCM_HOME"}) variables.offer(name, toolkit);
  if (toolkit != "/usr") add_prefix(variables.values(), toolkit);
  tools::prepend_path(variables.values(), "PATH", wrappers / "bin");
  return toolkit;
}

}  // namespace felloe::toolchain
