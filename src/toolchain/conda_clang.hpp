// conda-forge's Clang. It brings only the compiler: the headers, the start files and the runtime
// libraries are those of a GCC for the same target, so one Clang serves every target.
#pragma once

#include "toolchain/gcc_flags.hpp"

namespace felloe::toolchain {

tools::CondaRequest clang_request(const recipe::Compiler& compiler);

// Clang for Linux, over the prefix of a GCC.
class LinuxClang {
 public:
  // Also adds LLVM's OpenMP runtime to the installation.
  LinuxClang(const Request& request, fs::path gcc, Installation& installation);

  const fs::path& program() const { return program_; }
  // Makes it use the GCC's files.
  void add_target(Language language, Flags& flags) const;
  static void arrange_lto(bool marks_cpu_level, Flags& flags);
  // Clang's own names for the wrappers, and the tools that link-time optimisation needs.
  void add_links(FolderContent& content) const;

 private:
  Arch arch_;
  fs::path gcc_;
  fs::path program_;
};

}  // namespace felloe::toolchain
