#include "base/error.hpp"
#include "codesign/code_signer.hpp"
#include "codesign/macho.hpp"

namespace felloe::codesign {
namespace {

class NoSigner : public CodeSigner {
 public:
  void check_options() const override {}
  bool is_enabled() const override { return false; }
  std::vector<fs::path> key_files() const override { return {}; }
  std::vector<SignedFile> sign(wheel::Wheel&) const override { return {}; }
};

class AuthenticodeSigner : public CodeSigner {
 public:
  explicit AuthenticodeSigner(AuthenticodeOptions options) : options_(std::move(options)) {}

  void check_options() const override {
    if (is_enabled() || !options_.certificate.empty()) check_authenticode(options_);
  }
  bool is_enabled() const override { return options_.wanted(); }

  std::vector<fs::path> key_files() const override {
    std::vector<fs::path> files{options_.key, options_.certificate};
    std::erase(files, fs::path());
    return files;
  }

  std::vector<SignedFile> sign(wheel::Wheel& wheel) const override {
    if (!is_enabled()) return {};
    return sign_binaries(wheel, options_);
  }

 private:
  AuthenticodeOptions options_;
};

class MachoSigner : public CodeSigner {
 public:
  explicit MachoSigner(std::string command) : command_(std::move(command)) {}

  void check_options() const override {}
  bool is_enabled() const override { return !command_.empty(); }
  std::vector<fs::path> key_files() const override { return {}; }

  std::vector<SignedFile> sign(wheel::Wheel& wheel) const override {
    if (!is_enabled()) return {};
    return sign_macho_files(wheel, command_);
  }

 private:
  std::string command_;
};

}  // namespace

std::unique_ptr<CodeSigner> code_signer(Os os, const SigningOptions& options) {
  switch (os) {
    case Os::linux:
      return std::make_unique<NoSigner>();
    case Os::windows:
      return std::make_unique<AuthenticodeSigner>(options.windows);
    case Os::macos:
      return std::make_unique<MachoSigner>(options.macos_command);
  }
  fail("{} has no code signer", os);
}

}  // namespace felloe::codesign
