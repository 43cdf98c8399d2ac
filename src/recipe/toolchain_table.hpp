// The facts of data/toolchains.toml.
#pragma once

#include <set>

#include "base/fields.hpp"
#include "base/os.hpp"
#include "model/build_id.hpp"

namespace felloe::recipe {

struct GccOffer {
  Arch arch = Arch::x86_64;
  Series glibc;
  std::set<unsigned> versions;
};

// A processor that zig has C libraries for.
struct ZigTarget {
  Arch arch = Arch::x86_64;
  std::string zig, clang;       // its name in each one's triples
  std::optional<Series> glibc;  // the oldest; nothing where GCC builds for glibc
  std::string cpu;              // empty for zig's baseline
  Strings flags;                // Clang's for the same
};
FELLOE_FIELDS(ZigTarget, arch, zig, clang, glibc, cpu, flags)

struct OpenmpSource {
  std::string version, url;
  Variables sha256;  // by the part of LLVM
};
FELLOE_FIELDS(OpenmpSource, version, url, sha256)

struct CudaRelease {
  Series version;
  unsigned newest_gcc = 0;
  bool in_conda = false;       // conda-forge has its compiler
  std::set<unsigned> targets;  // the numbers after "sm_"
};

struct ToolchainTable {
  std::vector<Interpreter> pythons;
  std::map<Interpreter, Strings> newer_pythons;  // with globs on the tags where each is a default
  unsigned default_gcc = 0;
  unsigned default_clang = 0, oldest_clang = 0;
  Series oldest_rust, last_conda_pypy;
  std::vector<GccOffer> gcc;
  std::set<unsigned> mingw;
  std::vector<CudaRelease> cuda;  // oldest first
  std::string zig_version;
  std::vector<ZigTarget> zig;
  std::string macos_libcxx, macos_compiler_rt;
  OpenmpSource openmp;
};

const ToolchainTable& toolchain_table();

// Empty where the conda environment has no toolchain for that Linux.
std::set<unsigned> conda_gcc_versions(Arch arch, Series glibc);

// Null unless the conda environment builds for that target with zig's libraries.
const ZigTarget* find_zig_target(const Target& target);

// Null unless the accelerator is a CUDA version that the table has.
const CudaRelease* find_cuda_release(const Accelerator& accelerator);

// "gcc13, gcc14" for the prefix "gcc".
std::string numbered_names(std::string_view prefix, const std::set<unsigned>& numbers);

}  // namespace felloe::recipe
