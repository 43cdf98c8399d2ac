#include "toolchain/conda_clang.hpp"

#include "base/process.hpp"
#include "toolchain/conda_packages.hpp"
#include "toolchain/llvm_cross.hpp"

namespace felloe::toolchain {
namespace {

// The package also has a libgomp.so.1 that is LLVM's, which must not stand in for GCC's. So only
// two of its files are offered.
void add_openmp(const Request& request, Installation& installation) {
  const fs::path prefix =
      request.provisioner.prefix({.purpose = "openmp",
                                  .specs = {"llvm-openmp"},
                                  .oldest_system = conda_glibc(request.settings.target).text(),
                                  .with_dependencies = false});
  const FolderContent content{.links = {{"include/omp.h", prefix / "include/omp.h"},
                                        {"lib/libomp.so", prefix / "lib/libomp.so"}}};
  const fs::path folder = make_tool_folder(request.provisioner, "libomp", content);
  installation.conda_prefixes.push_back(prefix);
  installation.include_folders.push_back(folder / "include");
  installation.library_folders.push_back(folder / "lib");
}

}  // namespace

tools::CondaRequest clang_request(const recipe::Compiler& compiler) {
  const std::string version = compiler.major ? fmt::format("={}", *compiler.major) : "";
  return {.purpose = "clang",
          .specs = {"clang" + version, "lld" + version},
          .oldest_system = "2.28",
          .title = compiler.name()};
}

LinuxClang::LinuxClang(const Request& request, fs::path gcc, Installation& installation)
    : arch_(request.settings.target.arch), gcc_(std::move(gcc)) {
  const fs::path prefix = request.provisioner.prefix(
      clang_request(request.settings.environment.compiler.value_or(recipe::Compiler{})));
  installation.conda_prefixes.push_back(prefix);
  program_ = prefix / "bin/clang";
  if (arch_ == host_arch()) add_openmp(request, installation);
}

void LinuxClang::add_target(Language language, Flags& flags) const {
  const std::string triple = linux_triple(arch_);
  const std::string path_start = gcc_ / "bin" / (triple + "-");
  const fs::path libgcc = trim(capture({{path_start + "gcc", "-print-libgcc-file-name"}}));
  add_clang_target(
      {"--target=" + triple, "--sysroot=" + sysroot_in(gcc_, arch_).string(),
       "--gcc-install-dir=" + libgcc.parent_path().lexically_normal().string(), "-B" + path_start},
      language, flags);
}

// conda-forge has no plugin with which GNU's linker could read LLVM's bitcode. lld reads it, but
// cannot write the mark that keeps a library from being loaded on too old a CPU.
void LinuxClang::arrange_lto(bool marks_cpu_level, Flags& flags) {
  if (marks_cpu_level) {
    flags.last.emplace_back("-fno-lto");
  } else {
    flags.lto_link_first = {"-fuse-ld=lld", "-Wl,--undefined-version"};
  }
}

void LinuxClang::add_links(FolderContent& content) const {
  content.links["bin/clang"] = "gcc";
  content.links["bin/clang++"] = "g++";
  // CMake asks for these two before it allows link-time optimisation. lld needs no index of an
  // archive's symbols, so GNU's serve.
  content.links["bin/llvm-ar"] = "ar";
  content.links["bin/llvm-ranlib"] = "ranlib";
}

}  // namespace felloe::toolchain
