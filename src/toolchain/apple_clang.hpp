// macOS wheels from Linux: conda-forge's Clang and lld, with the user's SDK or one of open parts.
// For universal2, Clang compiles each file for both processors.
#pragma once

#include "toolchain/conda_compilers.hpp"

namespace felloe::toolchain {

class AppleClang : public CondaCompilers {
 public:
  Strings conda_specifications(const Settings& settings) const override;
  void describe_target_python(const Request& request, Variables& variables) const override;
  void adapt_requirements(const Request& request, const tools::Venv& venv) const override;
  std::optional<Strings> python_exports(const Request& request) const override;
  Strings target_install_arguments() const override { return install_arguments_; }
  Variables fingerprint() const override;

 private:
  Wrappers install_compilers(const Request& request, Installation& installation,
                             Variables& variables) override;
  std::string cross_cmake_lines(const Request& request,
                                const Installation& installation) const override;

  fs::path sdk_;
  bool is_users_sdk_ = false;
  Strings install_arguments_;
};

// The prefix of conda-forge's CPython for the target, without the libraries that it would run with.
fs::path macos_python(const Request& request);

}  // namespace felloe::toolchain
