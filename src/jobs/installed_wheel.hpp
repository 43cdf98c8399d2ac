// Tells whether the files in a test's environment are still those of the wheel under test.
//
// A file is read and held against the wheel's hash only where its status has changed since it was
// installed, so the check costs next to nothing for a large wheel. It needs no Python, and so is
// the same under every runner.
#pragma once

#include "wheel/wheel.hpp"

namespace felloe::jobs {

// Where the installer puts a member that is no header.
fs::path installed_path(const wheel::Location& location, const fs::path& venv,
                        const fs::path& site_packages);

class InstalledWheel {
 public:
  // The wheel must have just been installed in the environment at `venv`. Members that match a
  // glob of `may_change` are not looked at.
  InstalledWheel(const wheel::Wheel& wheel, const fs::path& venv, const fs::path& site_packages,
                 const Strings& may_change);

  // Throws where a file differs or is gone. `actor` names what ran since the last check.
  void check(std::string_view actor) const;

 private:
  struct File {
    std::string member;
    std::string name;  // below the folder that it is installed in
    fs::path path;
    std::string signature;
  };

  const wheel::Wheel& wheel_;
  std::vector<File> files_;
};

}  // namespace felloe::jobs
