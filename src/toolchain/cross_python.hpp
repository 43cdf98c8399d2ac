// A build backend runs on this machine's Python, which has to describe the target's to it.
//
// No Python for the target is needed to build for Linux. Its public headers differ from this
// machine's only in the sizes of some types, and its modules only in their suffix.
#pragma once

#include "toolchain/request.hpp"
#include "tools/venv.hpp"

namespace felloe::toolchain {

// A copy of the headers of this machine's Python, which takes those sizes from the compiler.
fs::path portable_python_headers(const Request& request);

struct TargetMachine {
  std::string suffix_platform;  // in the name of a module: "x86_64-linux-musl", "darwin"
  std::string platform;         // as sysconfig has it: "linux-s390x", "macosx-11.0-arm64"
  std::string system, machine;  // as uname has them
  std::string release;          // of the kernel; empty for this machine's
  std::string macos;            // the oldest version; empty for Linux
};

TargetMachine linux_machine(const Target& target, const Interpreter& python);

void describe_cross_python(const Request& request, const TargetMachine& machine,
                           const fs::path& headers, Variables& variables);

// Does the same for the headers of a NumPy among the build's requirements.
void make_numpy_headers_portable(const tools::Venv& venv);

}  // namespace felloe::toolchain
