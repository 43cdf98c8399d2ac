#include "model/package_managers.hpp"

namespace felloe {

Strings package_managers(Libc libc) {
  switch (libc) {
    case Libc::glibc:
    case Libc::ucrt:  // Wheels for Windows are cross-compiled on such a Linux.
      return {"yum", "dnf", "microdnf", "apt", "apt-get", "aptitude", "zypper"};
    case Libc::musl:
      return {"apk"};
    case Libc::libsystem:
      return {"brew"};
  }
  return {};
}

bool is_package_manager(const std::string& program) {
  return has(package_managers(Libc::glibc), program) ||
         has(package_managers(Libc::musl), program) ||
         has(package_managers(Libc::libsystem), program);
}

}  // namespace felloe
