// conda-forge's Rust, on top of conda's C compilers. Their wrapper is its linker, so Rust code gets
// the same old glibc, hardening and libraries as C code.
#pragma once

#include "toolchain/toolchain.hpp"

namespace felloe::toolchain {

class Rust : public Toolchain {
 public:
  Strings conda_specifications(const Settings& settings) const override;
  void install(const Request& request, Installation& installation, Variables& variables) override;
};

// A job's CARGO_HOME. Downloaded crates are unpacked there.
fs::path cargo_home_in(const fs::path& work);

}  // namespace felloe::toolchain
