// The Pythons that conda-forge lacks, and that uv downloads: those for musl and for the rarer
// processors, and PyPy. uv has their hashes built in, so the pin of uv also pins these.
#pragma once

#include "toolchain/request.hpp"

namespace felloe::toolchain {

// Installs it, and returns its program. Throws where uv has none for that Linux.
fs::path uv_python(tools::Provisioner& provisioner, const Interpreter& python, Arch arch,
                   Libc libc);

}  // namespace felloe::toolchain
