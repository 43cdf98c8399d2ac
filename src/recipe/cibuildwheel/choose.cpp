#include "recipe/cibuildwheel/choose.hpp"

#include "base/error.hpp"

namespace felloe::recipe::cibuildwheel {
namespace {

using Architectures = std::map<std::string, std::vector<Arch>>;

Architectures automatic_architectures() {
  const Arch native = host_arch();
  return {{"auto", {native}},
          {"native", {native}},
          {"auto64", {native}},
          {"auto32", {native == Arch::x86_64 ? Arch::i686 : Arch::armv7l}}};
}

System linux_system() {
  const std::vector<Arch> all{Arch::x86_64, Arch::i686,   Arch::aarch64, Arch::ppc64le,
                              Arch::s390x,  Arch::armv7l, Arch::riscv64};
  Architectures words = automatic_architectures();
  words["all"] = all;
  for (const Arch arch : all) words[name_of(arch)] = {arch};
  return {.os = Os::linux,
          .name = "linux",
          .families = {Family::manylinux, Family::musllinux},
          .uses_containers = true,
          .architectures = words};
}

System windows_system() {
  Architectures words = automatic_architectures();
  if (host_arch() == Arch::x86_64) words["auto"].push_back(Arch::i686);
  words["all"] = {Arch::x86_64, Arch::i686, Arch::aarch64};
  words["amd64"] = {Arch::x86_64};
  words["x86"] = {Arch::i686};
  words["arm64"] = {Arch::aarch64};
  return {.os = Os::windows,
          .name = "windows",
          .families = {Family::win},
          .repair_takes_lists = true,
          .paths_have_backslashes = true,
          .architectures = words};
}

}  // namespace

const System& system_of(Os os) {
  static const System for_linux = linux_system();
  static const System for_windows = windows_system();
  switch (os) {
    case Os::linux:
      return for_linux;
    case Os::windows:
      return for_windows;
  }
  fail("cibuildwheel does not build for this system");
}

const System& system_of(Family family) {
  switch (family) {
    case Family::manylinux:
    case Family::musllinux:
      return system_of(Os::linux);
    case Family::win:
      return system_of(Os::windows);
  }
  fail("cibuildwheel has no such platform");
}

Family family_of(const Target& target) {
  switch (target.os) {
    case Os::linux:
      return target.libc == Libc::musl ? Family::musllinux : Family::manylinux;
    case Os::windows:
      return Family::win;
  }
  fail("cibuildwheel does not build for {}", target.tag());
}

std::string platform_name(Family family, Arch arch) {
  switch (family) {
    case Family::manylinux:
    case Family::musllinux:
      return fmt::format("{}_{}", family, arch);
    case Family::win:
      if (arch == Arch::i686) return "win32";
      return arch == Arch::x86_64 ? "win_amd64" : "win_arm64";
  }
  fail("cibuildwheel has no such platform");
}

}  // namespace felloe::recipe::cibuildwheel
