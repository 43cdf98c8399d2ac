// The machines that a wheel is for. A platform tag is parsed into a Target once, and printed from
// it.
//
// Choose by `switch` on these enums, with no `default`: the compiler then lists every place that a
// new system needs.
#pragma once

#include "model/series.hpp"

namespace felloe {

enum class Os { linux, windows, macos };
constexpr auto names_of(Os) {
  return enum_names("linux", "windows", "macos");
}

// Named as Linux wheel tags spell them.
enum class Arch { x86_64, i686, aarch64, armv7l, ppc64le, ppc64, s390x, riscv64, loongarch64 };
constexpr auto names_of(Arch) {
  return enum_names("x86_64", "i686", "aarch64", "armv7l", "ppc64le", "ppc64", "s390x", "riscv64",
                    "loongarch64");
}

enum class Libc { glibc, musl, ucrt, libsystem };
constexpr auto names_of(Libc) {
  return enum_names("glibc", "musl", "ucrt", "libsystem");
}

struct Target {
  Os os = Os::linux;
  Arch arch = Arch::x86_64;
  Libc libc = Libc::glibc;
  std::optional<Series> oldest;  // the oldest C library or macOS that the tag promises, if any
  bool is_universal = false;     // macOS's universal2, which is for x86_64 as well as for `arch`

  // Takes aliases such as manylinux2014_x86_64 too. Whether a policy exists is not asked.
  static std::optional<Target> from_tag(std::string_view tag);
  std::string tag() const;  // never an alias

  // False for `linux_*`, which promises nothing beyond the machine that built the wheel.
  bool is_portable() const;
  std::optional<Series> oldest_glibc() const;
  std::vector<Arch> architectures() const;
  // As the tag spells it: "aarch64" on Linux, "arm64" or "universal2" on macOS.
  std::string arch_name() const;
  auto operator<=>(const Target&) const = default;
};

Json to_json(const Target& target);
void from_json(const Json& json, Target& target);

// Of the machine that felloe runs on.
Os host_os();
Arch host_arch();

}  // namespace felloe
