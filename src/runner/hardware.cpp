#include "runner/hardware.hpp"

#include "base/os.hpp"
#include "base/process.hpp"

namespace felloe::runner {
namespace {

// Whether a variable such as CUDA_VISIBLE_DEVICES leaves any device visible.
bool leaves_visible(const std::string& name) {
  const Variables variables = current_variables();
  return !variables.contains(name) || !has({"", "-1", "NoDevFiles"}, variables.at(name));
}

bool has_nvidia_device_file() {
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator("/dev", absent)) {
    if (glob_match("nvidia[0-9]*", entry.path().filename().string())) return true;
  }
  return false;
}

// Some systems, such as WSL, have a GPU and no device file for it.
bool nvidia_driver_lists_gpu() {
  static const bool listed =
      find_program("nvidia-smi") && contains(run_captured({{"nvidia-smi", "-L"}}).out, "GPU 0");
  return listed;
}

bool has_nvidia_gpu() {
  return (has_nvidia_device_file() || nvidia_driver_lists_gpu()) &&
         leaves_visible("CUDA_VISIBLE_DEVICES");
}

bool has_amd_gpu() {
  std::error_code absent;
  return fs::exists("/dev/kfd", absent) && leaves_visible("ROCR_VISIBLE_DEVICES") &&
         leaves_visible("HIP_VISIBLE_DEVICES");
}

}  // namespace

bool has_gpu(AcceleratorKind kind) {
  // A scheduler that hands out a GPU says so, whatever the device files are called.
  if (variable("SLURM_JOB_GPUS") || variable("SLURM_STEP_GPUS")) return true;
  switch (kind) {
    case AcceleratorKind::cuda:
      return has_nvidia_gpu();
    case AcceleratorKind::rocm:
      return has_amd_gpu();
    case AcceleratorKind::cpu:
      break;
  }
  return has_nvidia_gpu() || has_amd_gpu();
}

Strings missing_cpu_features(recipe::CpuLevel level) {
  Strings missing = recipe::facts_of(level).features;
  if (missing.empty()) return missing;
  const Strings present = cpu_features();
  std::erase_if(missing, [&](const std::string& feature) { return has(present, feature); });
  return missing;
}

}  // namespace felloe::runner
