#include "runner/doctor.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/process.hpp"
#include "environment/modules.hpp"
#include "linkage/elf/system.hpp"
#include "recipe/feasible.hpp"
#include "recipe/toolchain_table.hpp"
#include "runner/foreign.hpp"
#include "runner/hardware.hpp"
#include "store/cache.hpp"

namespace felloe::runner {
namespace {

// The first line of a program's output that holds `mark`; nothing where it does not run.
std::optional<std::string> output_line(const Strings& arguments, std::string_view mark = "") {
  if (!find_program(arguments[0])) return std::nullopt;
  const CapturedOutput output = run_captured({arguments});
  if (!output.exit.ok()) return std::nullopt;
  for (const std::string& line : split_lines(output.out)) {
    if (contains(line, mark)) return std::string(trim(line));
  }
  return "";
}

// `remedy` is shown where nothing was found.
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
  if (const auto version = output_line({"micromamba", "--version"}))
    return "micromamba " + *version;
  const bool obtainable =
      fs::exists(cache_entry("prefixes", "micromamba")) || find_program("python3");
  return obtainable ? std::optional<std::string>("micromamba is obtained on first use")
                    : std::nullopt;
}

std::optional<std::string> toolkit(const std::string& compiler, const std::string& folder_variable,
                                   const std::string& usual, std::string_view mark) {
  for (const std::string& program :
       {variable(folder_variable).value_or(usual) + "/bin/" + compiler, compiler}) {
    if (const auto line = output_line({program, "--version"}, mark))
      return fmt::format("{}: {}", program, *line);
  }
  return std::nullopt;
}

std::optional<std::string> as_text(const std::optional<fs::path>& path) {
  if (!path) return std::nullopt;
  return path->string();
}

void add_conda_abilities(std::vector<Ability>& all) {
  const std::string remedy = "install micromamba, or python3 so that felloe can obtain it";
  const auto installer = conda_installer();
  const auto add = [&](const std::string& name, const std::string& detail) {
    all.push_back({name, installer.has_value(), installer ? detail : remedy});
  };
  all.push_back(ability("conda environment", installer, remedy));
  for (const Arch arch : {Arch::x86_64, Arch::aarch64}) {
    const std::string how = arch == host_arch() ? "" : ", cross-compiled and tested under qemu";
    for (const Series glibc : {Series{2, 17}, Series{2, 28}, Series{2, 34}}) {
      const Strings versions = recipe::offered_compilers(arch, glibc);
      if (versions.empty()) continue;
      add(fmt::format("manylinux_{}_{}", glibc.text("_"), arch),
          "GCC " + join(versions, ", ") + how);
    }
  }
  Strings with_musl;
  Strings with_glibc;
  for (const recipe::ZigTarget& target : recipe::toolchain_table().zig) {
    with_musl.push_back(name_of(target.arch));
    if (target.glibc) with_glibc.push_back(name_of(target.arch));
  }
  add("musllinux_1_2", "Clang and zig, for " + join(with_musl, ", "));
  add("manylinux on other architectures", "Clang and zig, for " + join(with_glibc, ", "));
  add("macOS", "Clang, for arm64, x86_64 and universal2; the tests wait for a Mac");
  const Target musl = linkage::linux_target(host_arch(), Libc::musl);
  all.push_back(ability("musl for tests", as_text(find_loader(musl)),
                        "install the package musl, or set FELLOE_SYSROOT_PATH"));
  add("CUDA from conda-forge", join(recipe::offered_cuda_versions(), ", "));
}

std::optional<std::string> user_namespaces() {
  if (!output_line({"unshare", "--map-root-user", "--mount", "true"})) return std::nullopt;
  return "they are obtained on first use";
}

Ability gpu_ability() {
  if (has_gpu(AcceleratorKind::cpu)) return {"GPU for tests", true, "there is one"};
  return {"GPU for tests", false,
          "wheels whose tests need one wait in pending/; test them on a machine that has one"};
}

Ability cpu_ability() {
  using recipe::CpuLevel;
  CpuLevel highest = CpuLevel::baseline;
  for (const CpuLevel level : {CpuLevel::v2, CpuLevel::v3, CpuLevel::v4}) {
    if (missing_cpu_features(level).empty()) highest = level;
  }
  return {"CPU level for tests", true, "up to " + name_of(highest)};
}

}  // namespace

std::vector<Ability> linux_abilities() {
  std::vector<Ability> all{cache_ability()};
  add_conda_abilities(all);
  all.push_back(ability("CUDA toolkit", toolkit("nvcc", "CUDA_HOME", "/usr/local/cuda", "release"),
                        "for other versions, install one and set environment.toolkit"));
  all.push_back(ability("ROCm toolkit", toolkit("hipcc", "ROCM_PATH", "/opt/rocm", "HIP version"),
                        "install ROCm or hipcc, or use a ROCm container"));
  all.push_back(gpu_ability());
  if (host_arch() == Arch::x86_64) all.push_back(cpu_ability());
  all.push_back(ability("host environment",
                        output_line({variable("CC").value_or("cc"), "--version"}),
                        "install a compiler, such as the package g++"));
  all.push_back(ability("host Python", output_line({"python3", "--version"}),
                        "install python3-dev, or set environment.python = \"conda\""));
  all.push_back(ability("containers (podman)",
                        output_line({"podman", "info", "--format", "podman {{.Version.Version}}"}),
                        "install the packages podman and runc"));
  all.push_back(
      ability("containers (docker)",
              output_line({"docker", "version", "--format", "docker {{.Server.Version}}"}),
              "install Docker and start its service, or use podman"));
  all.push_back(ability("containers (bubblewrap, apptainer)", user_namespaces(),
                        "these need the right to make user namespaces"));
  all.push_back(ability("modules (Lmod)", as_text(environment::find_lmod()),
                        "install the package lmod, or set LMOD_PKG"));
  all.push_back(ability("git sources", output_line({"git", "--version"}), "install git"));
  const bool has_curl = output_line({"curl", "--version"}).has_value();
  all.push_back({"downloads", has_curl, has_curl ? "curl" : "install curl"});
  return all;
}

std::vector<Ability> windows_abilities() {
  return {cache_ability(),
          ability("Visual C++", as_text(find_program("cl")),
                  "it is not on PATH; name vcvarsall.bat in environment.setup"),
          ability("host Python", output_line({"python", "--version"}),
                  "install one, or name it in environment.python"),
          ability("CUDA toolkit", toolkit("nvcc", "CUDA_PATH", "", "release"),
                  "install one and set environment.toolkit"),
          ability("git sources", output_line({"git", "--version"}), "install git"),
          ability("downloads", as_text(find_program("curl")), "install curl"),
          {"conda, containers, modules, Slurm", false, "these need Linux"}};
}

}  // namespace felloe::runner
