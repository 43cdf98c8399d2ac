#include "environment/gpu.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/os.hpp"
#include "base/process.hpp"
#include "environment/variant.hpp"
#include "recipe/values.hpp"

namespace felloe::environment {
namespace {

std::string number_of(const std::string& target) {
  return target.substr(target.find('_') + 1);
}

std::optional<fs::path> find_toolkit(const Environment& environment,
                                     const recipe::Accelerator& accelerator,
                                     const std::string& compiler) {
  const auto has_compiler = [&](const fs::path& folder) {
    return fs::exists(folder / "bin" / (compiler + (on_windows ? ".exe" : "")));
  };
  const std::string& named = environment.build().environment.toolkit;
  if (!named.empty()) {
    const fs::path folder = environment.path(named);
    if (!has_compiler(folder)) fail("environment.toolkit: {} has no bin/{}", folder, compiler);
    return folder;
  }
  if (environment.toolchain().hermetic) return environment.toolchain().packages;
  const bool cuda = accelerator.kind == "cuda";
  std::vector<fs::path> folders;
  for (const std::string& name :
       cuda ? Strings{"CUDA_HOME", "CUDA_PATH", "EBROOTCUDA"} : Strings{"ROCM_PATH", "HIP_PATH"}) {
    if (environment.variables().contains(name))
      folders.emplace_back(environment.variables().at(name));
  }
  if (const auto found = environment.find(compiler))
    folders.push_back(found->parent_path().parent_path());
  const std::string usual = cuda ? "/usr/local/cuda" : "/opt/rocm";
  folders.insert(folders.end(), {usual + "-" + accelerator.version,
                                 usual + "-" + accelerator.version + ".0", usual});
  const auto found = std::ranges::find_if(folders, has_compiler);
  return found != folders.end() ? std::optional(*found) : std::nullopt;
}

void check_version(const Environment& environment, const fs::path& compiler,
                   const recipe::Accelerator& accelerator) {
  std::string answer;
  run_process({{compiler, "--version"}, environment.variables()},
              [&](std::string_view text) { answer += text; });
  const auto rest = split_once(answer, accelerator.kind == "cuda" ? ", release " : "HIP version: ");
  if (!rest) fail("`{} --version` gives no version: {}", compiler, trim(answer));
  const Strings parts =
      split(rest->second.substr(0, rest->second.find_first_not_of("0123456789.")), ".");
  const std::string version = parts.size() > 1 ? parts[0] + "." + parts[1] : join(parts, ".");
  if (version != accelerator.version) {
    throw Error(fmt::format("the accelerator is {}{}, but {} is version {}", accelerator.kind,
                            accelerator.version, compiler, version),
                "name the right folder in environment.toolkit");
  }
}

void open_cuda(Environment& environment, Toolchain& toolchain) {
  const fs::path nvcc = toolchain.toolkit / "bin/nvcc";
  Strings targets;
  for (const std::string& target : environment.build().compile.gpu_targets) {
    targets.push_back(fmt::format("-gencode=arch=compute_{},code={}", number_of(target), target));
  }
  const auto host = environment.find(
      environment.variables().contains("CXX") ? environment.variables()["CXX"] : "g++");
  FolderContent content{{{"bin/nvcc", gpu_compiler_wrapper(nvcc, host ? toolchain.ccache : "",
                                                           host.value_or(""), {}, targets)}}};
  // conda-forge spreads a toolkit out; build systems expect the layout of NVIDIA's installer.
  const bool spread = toolchain.toolkit == toolchain.packages;
  if (spread) {
    const fs::path target = toolchain.toolkit / "targets" / (host_architecture() + "-linux");
    content.links = {{"include", target / "include"},
                     {"lib", target / "lib"},
                     {"lib64", target / "lib"},
                     {"nvvm", toolchain.toolkit / "nvvm"},
                     {"targets", toolchain.toolkit / "targets"}};
  }
  const fs::path folder = make_tool_folder(environment.request().provisioner, "cuda", content);
  if (spread) toolchain.toolkit = folder;
  for (const char* name : {"CUDA_HOME", "CUDA_PATH", "CUDAToolkit_ROOT"})
    environment.offer(name, toolchain.toolkit);
  for (const char* name : {"CUDACXX", "PYTORCH_NVCC"}) environment.offer(name, folder / "bin/nvcc");
  if (host) environment.offer("CUDAHOSTCXX", *host);
  if (!environment.build().environment.cudnn.empty())
    environment.offer("CUDNN_ROOT", toolchain.packages);
  tools::prepend_path(environment.variables(), "PATH", folder / "bin");
}

// For systems with no device files of NVIDIA's, such as WSL.
bool driver_lists_gpu() {
  static const bool listed = [] {
    return find_program("nvidia-smi") &&
           contains(run_captured({{"nvidia-smi", "-L"}}).out, "GPU 0");
  }();
  return listed;
}

void open_rocm(Environment& environment, const Toolchain& toolchain) {
  const recipe::Build& build = environment.build();
  Strings targets;
  for (const std::string& target : build.compile.gpu_targets)
    targets.push_back("--offload-arch=" + target);
  // hipcc compiles for the device with the same flags, and passes them through a shell.
  Strings flags;
  for (const std::string& flag :
       variant_flags(environment.request(), toolchain, Language::cxx).first) {
    if (flag.starts_with("-D_GLIBCXX") || flag.starts_with("-m")) flags.push_back(flag);
    if (flag.starts_with("-fstack") || flag.starts_with("-fcf") || flag.starts_with("-g"))
      extend(flags, {"-Xarch_host", flag});
  }
  const FolderContent content{{{"bin/hipcc", gpu_compiler_wrapper(toolchain.toolkit / "bin/hipcc",
                                                                  "", "", flags, targets)}}};
  const fs::path folder = make_tool_folder(environment.request().provisioner, "rocm", content);
  for (const char* name : {"ROCM_PATH", "ROCM_HOME"}) environment.offer(name, toolchain.toolkit);
  if (toolchain.toolkit != "/usr") add_prefix(environment.variables(), toolchain.toolkit, false);
  tools::prepend_path(environment.variables(), "PATH", folder / "bin");
}

}  // namespace

Variables gpu_target_variables(const recipe::Build& build) {
  const Strings& targets = build.compile.gpu_targets;
  if (targets.empty()) return {};
  if (build.accelerator.starts_with("rocm")) {
    return {{"PYTORCH_ROCM_ARCH", join(targets, ";")},
            {"GPU_TARGETS", join(targets, ";")},
            {"AMDGPU_TARGETS", join(targets, ";")},
            {"HCC_AMDGPU_TARGET", join(targets, ",")}};
  }
  Strings cmake;
  Strings torch;
  for (const std::string& target : targets) {
    const bool ptx = target.starts_with("compute_");
    std::string number = number_of(target);
    cmake.push_back(number + (ptx ? "-virtual" : "-real"));
    if (!ptx && has(targets, "compute_" + number)) continue;
    torch.push_back(number.insert(number.find_last_of("0123456789"), ".") + (ptx ? "+PTX" : ""));
  }
  return {{"CUDAARCHS", join(cmake, ";")}, {"TORCH_CUDA_ARCH_LIST", join(torch, ";")}};
}

void open_toolkit(Environment& environment, Toolchain& toolchain) {
  const recipe::Accelerator accelerator =
      recipe::parse_accelerator(environment.build().accelerator);
  if (accelerator.kind == "cpu") return;
  const std::string compiler = accelerator.kind == "cuda" ? "nvcc" : "hipcc";
  const auto toolkit = find_toolkit(environment, accelerator, compiler);
  if (!toolkit)
    return log_line(
        fmt::format("warning: there is no {}; environment.toolkit names its toolkit", compiler));
  toolchain.toolkit = *toolkit;
  check_version(environment, *toolkit / "bin" / compiler, accelerator);
  if (on_windows) {  // the targets reach the compiler through CMake's and PyTorch's variables alone
    environment.offer(accelerator.kind == "cuda" ? "CUDA_PATH" : "HIP_PATH", *toolkit);
    for (const char* folder : {"bin/x64", "bin"})
      tools::prepend_path(environment.variables(), "PATH", *toolkit / folder);
  } else {
    accelerator.kind == "cuda" ? open_cuda(environment, toolchain)
                               : open_rocm(environment, toolchain);
  }
  environment.name_path("toolkit", toolchain.toolkit);
}

std::vector<fs::path> toolkit_library_folders(const fs::path& toolkit, bool stubs) {
  if (toolkit.empty()) return {};
  std::vector<fs::path> folders{toolkit / "lib64", toolkit / "lib",
                                toolkit / "lib" / (host_architecture() + "-linux-gnu")};
  for (fs::path& folder : folders) folder = stubs ? folder / "stubs" : folder;
  return folders;
}

bool has_gpu(const std::string& accelerator) {
  const Variables variables = current_variables();
  const auto visible = [&](const char* name) {
    return !variables.contains(name) || !has({"", "-1", "NoDevFiles"}, variables.at(name));
  };
  std::error_code ignored;
  const bool nvidia =
      driver_lists_gpu() ||
      std::ranges::any_of(fs::directory_iterator("/dev", ignored),
                          [](const fs::directory_entry& entry) {
                            return glob_match("nvidia[0-9]*", entry.path().filename().string());
                          });
  // A scheduler that hands out a GPU says so, whatever the device files are called.
  const bool granted = variable("SLURM_JOB_GPUS") || variable("SLURM_STEP_GPUS");
  return granted ||
         (!accelerator.starts_with("rocm") && nvidia && visible("CUDA_VISIBLE_DEVICES")) ||
         (!accelerator.starts_with("cuda") && fs::exists("/dev/kfd", ignored) &&
          visible("ROCR_VISIBLE_DEVICES") && visible("HIP_VISIBLE_DEVICES"));
}

}  // namespace felloe::environment
