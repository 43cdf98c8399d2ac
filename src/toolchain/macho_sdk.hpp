// What Clang needs of macOS, put together on this machine from open parts. Apple's SDK may only be
// used on Apple's hardware, so felloe never fetches it.
//
// It has the C library's headers and stub, which zig takes from Apple's open source, and LLVM's
// headers for libc++. A stub only lists what the system's library exports. It has no frameworks.
#pragma once

#include "toolchain/request.hpp"
#include "tools/provisioner.hpp"

namespace felloe::toolchain {

// For conda-forge's packages of one kind of Mac.
tools::CondaRequest macos_request(std::string purpose, Strings specs, const Target& target,
                                  Arch arch);

fs::path make_open_sdk(tools::Provisioner& provisioner, const Target& target);

// A prefix whose libraries have the code of both prefixes, and whose headers choose between the two
// where they differ.
fs::path make_universal_prefix(tools::Provisioner& provisioner, const fs::path& arm64,
                               const fs::path& x86_64);

}  // namespace felloe::toolchain
