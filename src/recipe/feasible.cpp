#include "recipe/feasible.hpp"

#include <algorithm>

#include "recipe/toolchain_table.hpp"
#include "tools/checksum.hpp"

namespace felloe::recipe {
namespace {

void check_environment(const Build& build, const Settings& settings) {
  const Environment& environment = build.environment;
  for (const KindSpecificKey& key : kind_specific_keys(environment)) {
    if (!key.is_set || key.kind == environment.kind) continue;
    settings.refuse({key.name},
                    fmt::format("{} has no meaning for kind = \"{}\"", key.name, environment.kind),
                    fmt::format("set environment.kind = \"{}\"", key.kind));
  }
  if (!environment.image.empty() && !environment.dockerfile.empty()) {
    settings.refuse({"environment.dockerfile"}, "there is both an image and a Dockerfile",
                    "name the image in the Dockerfile's FROM");
  }
  if (rules_of_kind(environment.kind).installs_tools && !environment.python.empty() &&
      !environment.wants_conda_python()) {
    settings.refuse({"environment.python"}, "the conda environment brings its own Python",
                    "choose versions with matrix.python");
  }
}

void check_platform(const Build& build, const Settings& settings) {
  const Target& target = build.target();
  if (!build.repair.site.empty() && target.is_portable()) {
    settings.refuse({"repair.site"},
                    fmt::format("a wheel that uses a site's libraries cannot be {}", target.tag()),
                    "set matrix.platform = \"linux\"");
  }
  if (build.id.python.is_pypy() && target.libc == Libc::musl)
    settings.refuse({}, "there is no PyPy for musl", "exclude this pair from the matrix");
  if (build.code.cpu_level && target.arch != Arch::x86_64) {
    settings.refuse({"build.cpu-level"},
                    fmt::format("{} is not a CPU level of {}", *build.code.cpu_level, target.arch));
  }
}

// `target` is such as "sm_90a" or "compute_90".
bool can_compile_for(const CudaRelease& cuda, const std::string& target) {
  const std::string rest = target.substr(target.find('_') + 1);
  const auto number = parse_number(rest.substr(0, rest.find_first_not_of("0123456789")));
  return std::ranges::any_of(cuda.targets, [&](unsigned known) { return number == known; });
}

void check_gpu(const Build& build, const Settings& settings) {
  const Accelerator& accelerator = build.accelerator();
  const CudaRelease* cuda = find_cuda_release(accelerator);
  for (const std::string& target : build.code.gpu_targets) {
    const auto kind = target.starts_with("gfx") ? AcceleratorKind::rocm : AcceleratorKind::cuda;
    if (kind != accelerator.kind) {
      settings.refuse(
          {"build.gpu-targets"},
          fmt::format("{} is not a target for the accelerator {}", target, accelerator.name()),
          fmt::format("set it in a [[when]] that matches accelerator = \"{}*\"", kind));
    }
    if (cuda != nullptr && !can_compile_for(*cuda, target)) {
      settings.refuse({"build.gpu-targets"},
                      fmt::format("CUDA {} cannot compile for {}", cuda->version.text(), target),
                      "its targets are " + numbered_names("sm_", cuda->targets));
    }
  }
  const Compiler compiler = build.environment.compiler.value_or(Compiler{});
  if (cuda != nullptr && compiler.family == CompilerFamily::gcc && compiler.major &&
      *compiler.major > cuda->newest_gcc) {
    settings.refuse(
        {"environment.compiler"},
        fmt::format("GCC {} is too new for CUDA {}", *compiler.major, cuda->version.text()),
        fmt::format("use gcc{} or older", cuda->newest_gcc));
  }
  if (!build.environment.cudnn.empty() && accelerator.kind != AcceleratorKind::cuda) {
    settings.refuse({"environment.cudnn"}, "cuDNN needs a CUDA accelerator",
                    "set it in a [[when]] that matches accelerator = \"cuda*\"");
  }
}

bool conda_has_compiler_for(const Accelerator& accelerator) {
  if (accelerator.kind != AcceleratorKind::cuda) return false;
  if (const CudaRelease* release = find_cuda_release(accelerator)) return release->in_conda;
  // A version that is newer than the table is worth trying.
  return accelerator.version > toolchain_table().cuda.back().version;
}

void check_conda_toolkit(const Build& build, const Settings& settings, Arch machine) {
  if (!build.accelerator().is_gpu() || !build.environment.toolkit.empty()) return;
  if (build.target().arch != machine) {
    settings.refuse({}, "GPU code is not cross-compiled",
                    "exclude this pair, or build on a machine of that architecture");
  }
  if (conda_has_compiler_for(build.accelerator())) return;
  settings.refuse({}, fmt::format("conda-forge has no compiler for {}", build.accelerator().name()),
                  fmt::format("name its folder in environment.toolkit, or use a container or "
                              "modules; conda-forge has CUDA {}",
                              join(offered_cuda_versions(), ", ")));
}

void complete_download(Options& download, const Settings& settings) {
  std::size_t hashes = 0;
  for (const tools::HashAlgorithm algorithm : all_values<tools::HashAlgorithm>()) {
    if (!download.contains(name_of(algorithm))) continue;
    ++hashes;
    std::string& text = download.at(name_of(algorithm)).at(0);
    const auto checksum = tools::Checksum::from_hex(text);
    if (!checksum || checksum->algorithm != algorithm) {
      settings.refuse({"source.downloads"},
                      fmt::format("\"{}\" is not a {} in hex", text, tools::title_of(algorithm)));
    }
    text = checksum->hex;
  }
  if (download.contains("list")) {
    if (download.contains("url") || download.contains("mirrors") || hashes != 0)
      settings.refuse({"source.downloads"},
                      "a download with a \"list\" takes URLs and hashes from it");
  } else if (!download.contains("url")) {
    settings.refuse({"source.downloads"}, "each of source.downloads needs \"url\", or \"list\"");
  } else if (hashes != 1) {
    settings.refuse(
        {"source.downloads"},
        "each of source.downloads needs \"sha256\", \"sha512\" or \"sha1\", and only one");
  }
}

void complete_source(Build& build, const Settings& settings) {
  Source& source = build.source;
  if (!source.ref.empty() && source.git.empty())
    settings.refuse({"source.ref"}, "source.ref needs source.git");
  if (build.environment.in_place && !(source.git.empty() && source.changes.empty())) {
    settings.refuse({"environment.in-place"},
                    "a build in place takes no git URL, patches or downloads");
  }
  if (build.environment.in_place && build.sdist)
    settings.refuse({"build.sdist"}, "a build in place cannot be made from an sdist");
  for (Options& download : source.changes.downloads) complete_download(download, settings);
}

void complete_test(Test& test, const Build& build, const Settings& settings) {
  const bool has_oldest = build.target().oldest_glibc().has_value();
  if (test.runtime == TestRuntime::oldest && !has_oldest) {
    settings.refuse({"test.runtime", "test.stages"},
                    fmt::format("{} promises no oldest glibc", build.target().tag()));
  }
  if (test.runtime) return;
  // conda-forge has old runtimes only for its own compilers and its own CPython.
  const bool can_use_oldest = rules_of_kind(build.environment.kind).installs_tools && has_oldest &&
                              find_zig_target(build.target()) == nullptr &&
                              !build.id.python.is_pypy();
  test.runtime = can_use_oldest ? TestRuntime::oldest : TestRuntime::native;
}

void complete_tests(Build& build, const Settings& settings) {
  complete_test(build.test, build, settings);
  // A [[when]] gives a stage its command for some builds, or takes it away.
  std::erase_if(build.stages, [](const auto& item) { return item.second.test.command.empty(); });
  for (auto& [name, stage] : build.stages) complete_test(stage.test, build, settings);
}

void check_outputs(const Build& build, const Settings& settings) {
  if (!build.compile.more_wheels.empty() && !build.compile.repair_command.empty()) {
    settings.refuse({"repair.command"}, "repair.command takes one wheel, and there are several",
                    "repair them in build.command or build.after");
  }
  const Repair& repair = build.repair;
  if (!repair.enabled && (!repair.include.empty() || !repair.data.empty() || repair.preload)) {
    settings.refuse({"repair.enabled"},
                    "repair.include, repair.data and repair.preload need the repair");
  }
}

}  // namespace

Strings offered_compilers(Arch arch, Series glibc) {
  Strings versions;
  for (const unsigned version : conda_gcc_versions(arch, glibc))
    versions.push_back(std::to_string(version));
  return versions;
}

Strings offered_cuda_versions() {
  Strings versions;
  for (const CudaRelease& release : toolchain_table().cuda) {
    if (release.in_conda) versions.push_back(release.version.text());
  }
  return versions;
}

void complete_and_check(Build& build, const Settings& settings, const HostRules& host) {
  // A matrix with and without GPUs may set build.gpu-targets once for all its builds.
  const Variables& axes = build.id.variant.axes;
  if (!build.accelerator().is_gpu() && axes.contains("accelerator") &&
      !axes.contains("gpu-targets"))
    build.code.gpu_targets.clear();

  host.check(build, settings, host.arch);
  check_environment(build, settings);
  check_platform(build, settings);
  check_gpu(build, settings);
  const bool installs_tools = rules_of_kind(build.environment.kind).installs_tools;
  if (installs_tools) {
    check_conda_toolkit(build, settings, host.arch);
    rules_of_target(build.target()).choose_conda_compiler(build, settings);
  }
  complete_source(build, settings);
  complete_tests(build, settings);
  check_outputs(build, settings);
  if (!build.slurm.test_cluster.empty() && build.slurm.cluster.empty())
    settings.refuse({"slurm.test-cluster"}, "slurm.test-cluster needs slurm.cluster too");
}

}  // namespace felloe::recipe
