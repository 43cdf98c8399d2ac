// The host where felloe itself runs on Windows. It installs nothing from conda-forge there.
#pragma once

#include "environment/host.hpp"

namespace felloe::environment {

class WindowsHostEnvironment : public HostEnvironment {
 public:
  using HostEnvironment::HostEnvironment;

  std::string python_command() const override { return "python"; }
  bool offers_conda_python() const override { return false; }
  fs::path uv() const override;
  std::string pin_target() const override;
  LibrarySearch library_search() const override;

 private:
  Variables inherit() const override;
  Strings watched_programs() const override;
  void before_setup() override;
  // ccache is called by the compilers' wrappers, and Windows has none.
  fs::path find_ccache() const override { return {}; }
};

}  // namespace felloe::environment
