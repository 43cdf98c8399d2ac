// The facts of data/toolchains.toml.
#pragma once

#include <set>

#include "model/build_id.hpp"

namespace felloe::recipe {

struct GccOffer {
  Arch arch = Arch::x86_64;
  Series glibc;
  std::set<unsigned> versions;
};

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
  Series oldest_rust;
  std::vector<GccOffer> gcc;
  std::set<unsigned> mingw;
  std::vector<CudaRelease> cuda;  // oldest first
};

const ToolchainTable& toolchain_table();

// Empty where the conda environment has no toolchain for that Linux.
std::set<unsigned> conda_gcc_versions(Arch arch, Series glibc);

// Null unless the accelerator is a CUDA version that the table has.
const CudaRelease* find_cuda_release(const Accelerator& accelerator);

// "gcc13, gcc14" for the prefix "gcc".
std::string numbered_names(std::string_view prefix, const std::set<unsigned>& numbers);

}  // namespace felloe::recipe
