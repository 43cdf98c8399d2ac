// Signs the binaries inside a wheel, in the way of the system that the wheel is for. Where that
// system has no code signing, the signer does nothing, whatever the options say.
#pragma once

#include <memory>

#include "codesign/authenticode.hpp"
#include "model/target.hpp"

namespace felloe::codesign {

// Each system's signer reads its own part.
struct SigningOptions {
  AuthenticodeOptions windows;
  std::string macos_command;  // it may hold a PIN, so it is never shown
};

class CodeSigner {
 public:
  virtual ~CodeSigner() = default;

  // Throws a usage error for options that cannot work, so that a plan can refuse them.
  virtual void check_options() const = 0;
  // Whether sign() has anything to do.
  virtual bool is_enabled() const = 0;
  // The files of this machine that the signatures depend on.
  virtual std::vector<fs::path> key_files() const = 0;
  // Any later edit breaks a signature, so this comes after the repair.
  virtual std::vector<SignedFile> sign(wheel::Wheel& wheel) const = 0;
};

std::unique_ptr<CodeSigner> code_signer(Os os, const SigningOptions& options);

}  // namespace felloe::codesign
