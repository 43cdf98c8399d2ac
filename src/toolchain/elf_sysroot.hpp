// The headers and libraries of a Linux system, made from zig's sources for Clang to link against.
//
// Using `zig cc` itself as the compiler was rejected. It compiles libc++ anew for each set of link
// flags, refuses many options of the linker, and lets its own memcpy and sin replace the system's.
// So zig runs once for each target, and what it made is laid out as Clang expects of a GCC.
//
// The C library is a stub, and the real one comes from the user's machine. libc++ is linked into
// each binary, and hidden there.
#pragma once

#include "toolchain/request.hpp"

namespace felloe::toolchain {

struct ZigSysroot {
  fs::path folder;
  std::string triple;          // Clang's
  Strings flags;               // that make Clang use it, for C
  Strings cxx_flags;           // those that C++ needs as well
  bool runs_programs = false;  // it has a static C library, for this machine's processor
};

// `llvm` and `zig` are conda prefixes. It takes a minute or two the first time.
ZigSysroot make_zig_sysroot(tools::Provisioner& provisioner, const Target& target,
                            const fs::path& llvm, const fs::path& zig);

}  // namespace felloe::toolchain
