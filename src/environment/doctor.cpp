#include "environment/doctor.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/os.hpp"
#include "base/process.hpp"
#include "environment/gpu.hpp"
#include "environment/host.hpp"
#include "environment/runtime.hpp"
#include "recipe/feasible.hpp"
#include "store/cache.hpp"

namespace felloe::environment {
namespace {

// The line of a program's answer that holds `sign`; nothing where it does not run.
std::optional<std::string> answer_of(const Strings& arguments, std::string_view sign = "") {
  if (!find_program(arguments[0])) return std::nullopt;
  const auto [exit, text, talk] = run_captured({arguments});
  if (!exit.ok()) return std::nullopt;
  for (const std::string& line : split_lines(text)) {
    if (contains(line, sign)) return std::string(trim(line));
  }
  return "";
}

Ability ability(const std::string& name, const std::optional<std::string>& found,
                const std::string& remedy) {
  return {name, found.has_value(), found.value_or(remedy)};
}

Ability cache_ability() {
  try {
    fs::path folder = cache_root();
    while (!fs::exists(folder)) folder = folder.parent_path();
    const std::uint64_t free = fs::space(folder).available;
    constexpr std::uint64_t toolchain_size = 3'000'000'000;
    const TempDir probe(folder);
    return {"cache", free > toolchain_size,
            fmt::format("{}, {} free{}", cache_root(), format_size(free),
                        free > toolchain_size ? "" : "; a toolchain takes about 3 GB")};
  } catch (const std::exception& error) {
    return {"cache", false, fmt::format("{}; set FELLOE_CACHE_DIR", error.what())};
  }
}

std::optional<std::string> conda_installer() {
  if (const auto version = answer_of({"micromamba", "--version"})) return "micromamba " + *version;
  const bool obtainable = fs::exists(cache_entry("prefixes", "micromamba")) ||
                          answer_of({"python3", "-m", "pip", "--version"}) ||
                          answer_of({"python3", "-c", "import ensurepip"}) ||
                          (find_program("uv") && find_program("python3"));
  return obtainable ? std::optional<std::string>("micromamba is obtained on first use")
                    : std::nullopt;
}

std::optional<std::string> toolkit(const std::string& compiler, const std::string& folder_variable,
                                   const std::string& usual, std::string_view sign) {
  for (const std::string& program :
       {variable(folder_variable).value_or(usual) + "/bin/" + compiler, compiler}) {
    if (const auto answer = answer_of({program, "--version"}, sign))
      return fmt::format("{}: {}", program, *answer);
  }
  return std::nullopt;
}

std::vector<Ability> examine_windows() {
  const auto place = [](const std::string& program) -> std::optional<std::string> {
    const auto found = find_program(program);
    return found ? std::optional(found->string()) : std::nullopt;
  };
  return {cache_ability(),
          ability("Visual C++", place("cl"),
                  "it is not on PATH; name vcvarsall.bat in environment.setup"),
          ability("host Python", answer_of({"python", "--version"}),
                  "install one, or name it in environment.python"),
          ability("CUDA toolkit", toolkit("nvcc", "CUDA_PATH", "", "release"),
                  "install one and set environment.toolkit"),
          ability("git sources", answer_of({"git", "--version"}), "install git"),
          ability("downloads", place("curl"), "install curl"),
          {"conda, containers, modules, Slurm", false, "these need Linux"}};
}

}  // namespace

std::vector<Ability> examine_machine() {
  if (on_windows) return examine_windows();
  const auto installer = conda_installer();
  const auto with_conda = [&](const std::string& text) {
    return installer ? std::optional(text) : std::nullopt;
  };
  const std::string get_conda = "install micromamba, or python3-venv so that felloe can obtain it";
  std::vector<Ability> all{cache_ability(), ability("conda environment", installer, get_conda)};
  for (const std::string architecture : {"x86_64", "aarch64"}) {
    for (const std::string glibc : {"2.17", "2.28", "2.34"}) {
      const Strings compilers = recipe::offered_compilers(architecture, glibc);
      const std::string how =
          architecture == host_architecture() ? "" : ", cross-compiled and tested under qemu";
      if (!compilers.empty())
        all.push_back(
            ability(fmt::format("manylinux_{}_{}", replace_all(glibc, ".", "_"), architecture),
                    with_conda("GCC " + join(compilers, ", ") + how), get_conda));
    }
  }
  all.push_back(ability("CUDA from conda-forge",
                        with_conda(join(recipe::offered_cuda_versions(), ", ")), get_conda));
  all.push_back(ability("CUDA toolkit", toolkit("nvcc", "CUDA_HOME", "/usr/local/cuda", "release"),
                        "for other versions, install one and set environment.toolkit"));
  all.push_back(ability("ROCm toolkit", toolkit("hipcc", "ROCM_PATH", "/opt/rocm", "HIP version"),
                        "install ROCm or hipcc, or use a ROCm container"));
  all.push_back(
      {"GPU for tests", has_gpu("cpu"),
       has_gpu("cpu")
           ? "there is one"
           : "wheels whose tests need one wait in pending/; test them on a machine that has one"});
  std::string level = "x86-64";
  for (const char* name : {"x86-64-v2", "x86-64-v3", "x86-64-v4"})
    level = missing_cpu_features(name).empty() ? name : level;
  if (host_architecture() == "x86_64")
    all.push_back({"CPU level for tests", true, "up to " + level});
  all.push_back(ability("host environment", answer_of({variable("CC").value_or("cc"), "--version"}),
                        "install a compiler, such as the package g++"));
  all.push_back(ability("host Python", answer_of({"python3", "--version"}),
                        "install python3-dev, or set environment.python = \"conda\""));
  all.push_back(ability("containers (podman)",
                        answer_of({"podman", "info", "--format", "podman {{.Version.Version}}"}),
                        "install the packages podman and runc"));
  all.push_back(ability("containers (docker)",
                        answer_of({"docker", "version", "--format", "docker {{.Server.Version}}"}),
                        "install Docker and start its service, or use podman"));
  const auto lmod = find_lmod();
  all.push_back(ability("modules (Lmod)", lmod ? std::optional(lmod->string()) : std::nullopt,
                        "install the package lmod, or set LMOD_PKG"));
  all.push_back(ability("git sources", answer_of({"git", "--version"}), "install git"));
  all.push_back(
      ability("downloads",
              answer_of({"curl", "--version"}) ? std::optional<std::string>("curl") : std::nullopt,
              "install curl"));
  return all;
}

}  // namespace felloe::environment
