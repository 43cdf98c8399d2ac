#include "recipe/conda_compilers.hpp"

#include <algorithm>

#include "recipe/toolchain_table.hpp"

namespace felloe::recipe {
namespace {

constexpr Series glibc_of_manylinux2014{2, 17};
// A `linux_*` wheel promises no glibc, and is built against this one.
constexpr Series default_glibc{2, 28};

unsigned default_gcc_for(const Accelerator& accelerator) {
  const unsigned usual = toolchain_table().default_gcc;
  const CudaRelease* cuda = find_cuda_release(accelerator);
  return cuda != nullptr ? std::min(usual, cuda->newest_gcc) : usual;
}

void check_clang(const Build& build, const Compiler& compiler, const Settings& settings) {
  const unsigned oldest = toolchain_table().oldest_clang;
  if (compiler.major < oldest) {
    settings.refuse({"environment.compiler"},
                    fmt::format("{} is not on offer for {}", compiler.name(), build.target().tag()),
                    fmt::format("use clang{} or later", oldest));
  }
  if (build.accelerator().kind == AcceleratorKind::cuda) {
    settings.refuse({"environment.compiler"}, "in the conda environment, CUDA needs GCC",
                    "exclude this pair from the matrix");
  }
}

}  // namespace

void choose_conda_gcc(Build& build, const Settings& settings) {
  const Target& target = build.target();
  const std::optional<Series> glibc = target.is_portable() ? target.oldest_glibc() : default_glibc;
  const auto offered = glibc ? conda_gcc_versions(target.arch, *glibc) : std::set<unsigned>();
  if (offered.empty()) {
    settings.refuse({}, fmt::format("the conda environment has no toolchain for {}", target.tag()),
                    "`felloe doctor` lists those that it has; kind = \"container\" or \"host\" "
                    "builds the others");
  }
  Compiler compiler = build.environment.compiler.value_or(Compiler{});
  const bool is_clang = compiler.family == CompilerFamily::clang;
  if (!compiler.major)
    compiler.major =
        is_clang ? toolchain_table().default_clang : default_gcc_for(build.accelerator());
  build.environment.compiler = compiler;
  if (is_clang) {
    check_clang(build, compiler, settings);
  } else if (!offered.contains(*compiler.major)) {
    settings.refuse({"environment.compiler"},
                    fmt::format("{} is not on offer for {}", compiler.name(), target.tag()),
                    "the choices are " + numbered_names("gcc", offered) + ", clang");
  }
  if (glibc == glibc_of_manylinux2014 && build.code.cxx11_abi.value_or(false)) {
    settings.refuse({"build.cxx11-abi"},
                    "the libstdc++ of manylinux2014 does not have the C++11 ABI",
                    "build for manylinux_2_28");
  }
}

void choose_conda_clang(Build& build, const Settings& settings) {
  const std::string tag = build.target().tag();
  const std::string others = fmt::format(
      "exclude this pair from the matrix, or set it in a [[when]] that does not match {}", tag);
  if (build.accelerator().is_gpu())
    settings.refuse({}, "the conda environment builds no GPU code for " + tag, others);
  if (build.environment.fortran.value_or(false))
    settings.refuse({"environment.fortran"}, "the conda environment has no Fortran for " + tag,
                    others);
  // A recipe that names a GCC does so for its other platforms, unless the build's id says it too.
  Compiler compiler = build.environment.compiler.value_or(Compiler{});
  if (compiler.family != CompilerFamily::clang) {
    if (build.id.variant.axes.contains("compiler"))
      settings.refuse({"environment.compiler"}, "only Clang builds for " + tag, others);
    compiler = {CompilerFamily::clang};
  }
  if (!compiler.major) compiler.major = toolchain_table().default_clang;
  build.environment.compiler = compiler;
  check_clang(build, compiler, settings);
}

void choose_conda_mingw(Build& build, const Settings& settings) {
  if (build.id.python.is_pypy()) {
    settings.refuse({}, "the conda environment has no PyPy for Windows",
                    "build it on Windows, with kind = \"host\"");
  }
  if (build.target().arch != Arch::x86_64 || build.accelerator().is_gpu() ||
      build.environment.fortran.value_or(false)) {
    settings.refuse({}, "the conda environment builds only C and C++ for win_amd64",
                    "build the others on Windows, with kind = \"host\"");
  }
  Compiler compiler = build.environment.compiler.value_or(Compiler{});
  if (compiler.family != CompilerFamily::gcc) return;
  if (!compiler.major) compiler.major = toolchain_table().default_gcc;
  build.environment.compiler = compiler;
  const std::set<unsigned>& offered = toolchain_table().mingw;
  if (!offered.contains(*compiler.major)) {
    settings.refuse({"environment.compiler"},
                    fmt::format("{} is not on offer for win_amd64", compiler.name()),
                    "the choices are clang, " + numbered_names("gcc", offered));
  }
}

}  // namespace felloe::recipe
