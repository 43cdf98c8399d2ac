#include "recipe/toolchain_table.hpp"

#include "base/data_file.hpp"

namespace felloe::recipe {
namespace {

ToolchainTable read_table() {
  using Numbers = std::set<unsigned>;
  const Json file = read_data_file("toolchains.toml");
  ToolchainTable table{.pythons = file.at("pythons").get<std::vector<Interpreter>>(),
                       .default_gcc = file.at("default-gcc").get<unsigned>(),
                       .default_clang = file.at("default-clang").get<unsigned>(),
                       .oldest_clang = file.at("oldest-clang").get<unsigned>(),
                       .oldest_rust = file.at("oldest-rust").get<Series>(),
                       .last_conda_pypy = file.at("last-conda-pypy").get<Series>(),
                       .mingw = file.at("mingw").get<Numbers>(),
                       .zig_version = file.at("zig-version").text(),
                       .zig = file.at("zig").get<std::vector<ZigTarget>>(),
                       .macos_libcxx = file.at("macos-libcxx").text(),
                       .macos_compiler_rt = file.at("macos-compiler-rt").text(),
                       .openmp = file.at("openmp").get<OpenmpSource>()};
  for (const Json& row : file.at("newer-pythons"))
    table.newer_pythons[row.at("version").get<Interpreter>()] = row.at("platforms").get<Strings>();
  for (const Json& row : file.at("gcc")) {
    table.gcc.push_back({.arch = row.at("arch").get<Arch>(),
                         .glibc = row.at("glibc").get<Series>(),
                         .versions = row.at("versions").get<Numbers>()});
  }
  for (const Json& row : file.at("cuda")) {
    table.cuda.push_back({.version = row.at("version").get<Series>(),
                          .newest_gcc = row.at("newest-gcc").get<unsigned>(),
                          .in_conda = row.at("in-conda").get<bool>(),
                          .targets = row.at("targets").get<Numbers>()});
  }
  return table;
}

}  // namespace

const ToolchainTable& toolchain_table() {
  static const ToolchainTable table = read_table();
  return table;
}

std::set<unsigned> conda_gcc_versions(Arch arch, Series glibc) {
  for (const GccOffer& offer : toolchain_table().gcc) {
    if (offer.arch == arch && offer.glibc == glibc) return offer.versions;
  }
  return {};
}

const ZigTarget* find_zig_target(const Target& target) {
  // zig's musl has the 64-bit times of 1.2, which 1.1 lacks.
  constexpr Series oldest_musl{1, 2};
  for (const ZigTarget& row : toolchain_table().zig) {
    if (row.arch != target.arch) continue;
    if (target.libc == Libc::musl && target.oldest >= oldest_musl) return &row;
    if (row.glibc && target.oldest_glibc() >= row.glibc) return &row;
  }
  return nullptr;
}

const CudaRelease* find_cuda_release(const Accelerator& accelerator) {
  if (accelerator.kind != AcceleratorKind::cuda) return nullptr;
  for (const CudaRelease& release : toolchain_table().cuda) {
    if (release.version == accelerator.version) return &release;
  }
  return nullptr;
}

std::string numbered_names(std::string_view prefix, const std::set<unsigned>& numbers) {
  Strings names;
  for (const unsigned number : numbers) names.push_back(fmt::format("{}{}", prefix, number));
  return join(names, ", ");
}

}  // namespace felloe::recipe
