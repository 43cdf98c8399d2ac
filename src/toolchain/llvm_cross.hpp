// Clang with lld and LLVM's binary tools, for a target whose system libraries are in a folder of
// their own. One installation serves every such target.
#pragma once

#include "toolchain/conda_compilers.hpp"
#include "toolchain/gcc_flags.hpp"

namespace felloe::toolchain {

tools::CondaRequest llvm_request(const Settings& settings);
// zig comes with the headers and the sources of many systems' C libraries.
tools::CondaRequest zig_request();

// Puts the flags that name the target first, and keeps a project's -Werror from tripping over any
// of felloe's flags in a call that has no use for them.
void add_clang_target(Strings target, Language language, Flags& flags);

// The usual names of the wrappers `clang` and `clang++`, and of the binary tools in `llvm`.
void add_llvm_links(const fs::path& llvm, FolderContent& content);

// For CMake, which runs the build's own Python through it too. `condition` is shell text that
// holds where "$1" is a program of the target that cannot run here.
std::string refusing_emulator(const std::string& condition, const Target& target);

// Makes configure scripts cross-compile for that triple.
void add_autoconf_variables(const std::string& triple, Variables& variables);

}  // namespace felloe::toolchain
