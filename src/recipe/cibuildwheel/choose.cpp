#include "recipe/cibuildwheel/choose.hpp"

#include "base/error.hpp"

namespace felloe::recipe::cibuildwheel {
namespace {

using Architectures = std::map<std::string, std::vector<Architecture>>;

Architectures automatic_architectures() {
  const Architecture native{host_arch()};
  return {{"auto", {native}},
          {"native", {native}},
          {"auto64", {native}},
          {"auto32", {{native.arch == Arch::x86_64 ? Arch::i686 : Arch::armv7l}}}};
}

System linux_system() {
  const std::vector<Arch> all{Arch::x86_64, Arch::i686,   Arch::aarch64, Arch::ppc64le,
                              Arch::s390x,  Arch::armv7l, Arch::riscv64};
  Architectures words = automatic_architectures();
  for (const Arch arch : all) {
    words["all"].push_back({arch});
    words[name_of(arch)] = {{arch}};
  }
  return {.os = Os::linux,
          .name = "linux",
          .families = {Family::manylinux, Family::musllinux},
          .uses_containers = true,
          .hooks_change_system = true,
          .architectures = words};
}

System windows_system() {
  Architectures words = automatic_architectures();
  if (host_arch() == Arch::x86_64) words["auto"].push_back({Arch::i686});
  words["all"] = {{Arch::x86_64}, {Arch::i686}, {Arch::aarch64}};
  words["amd64"] = {{Arch::x86_64}};
  words["x86"] = {{Arch::i686}};
  words["arm64"] = {{Arch::aarch64}};
  return {.os = Os::windows,
          .name = "windows",
          .families = {Family::win},
          .repair_takes_lists = true,
          .paths_have_backslashes = true,
          .architectures = words};
}

// cibuildwheel builds for the Mac that it runs on, and today's have Apple silicon.
System macos_system() {
  const Architecture arm64{Arch::aarch64};
  const Architecture x86_64{Arch::x86_64};
  const Architecture universal{Arch::aarch64, true};
  return {.os = Os::macos,
          .name = "macos",
          .families = {Family::macosx},
          .hooks_change_system = true,
          .architectures = {{"auto", {arm64}},
                            {"native", {arm64}},
                            {"auto64", {arm64}},
                            {"auto32", {}},
                            {"all", {x86_64, arm64, universal}},
                            {"x86_64", {x86_64}},
                            {"arm64", {arm64}},
                            {"universal2", {universal}}}};
}

Target macos_target(Architecture architecture) {
  return {Os::macos, architecture.arch, Libc::libsystem, {}, architecture.is_universal};
}

// The oldest that the Python's own installer runs on.
Series oldest_macos(Architecture architecture, const Interpreter& python) {
  if (architecture == Architecture{Arch::aarch64}) return {11, 0};
  if (python.is_pypy() || python.version >= Series{3, 14}) return {10, 15};
  return python.version >= Series{3, 12} ? Series{10, 13} : Series{10, 9};
}

}  // namespace

const System& system_of(Os os) {
  static const System for_linux = linux_system();
  static const System for_windows = windows_system();
  static const System for_macos = macos_system();
  switch (os) {
    case Os::linux:
      return for_linux;
    case Os::windows:
      return for_windows;
    case Os::macos:
      return for_macos;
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
    case Family::macosx:
      return system_of(Os::macos);
  }
  fail("cibuildwheel has no such platform");
}

Family family_of(const Target& target) {
  switch (target.os) {
    case Os::linux:
      return target.libc == Libc::musl ? Family::musllinux : Family::manylinux;
    case Os::windows:
      return Family::win;
    case Os::macos:
      return Family::macosx;
  }
  fail("cibuildwheel does not build for {}", target.tag());
}

std::string platform_name(Family family, Architecture architecture) {
  const Arch arch = architecture.arch;
  switch (family) {
    case Family::manylinux:
    case Family::musllinux:
      return fmt::format("{}_{}", family, arch);
    case Family::win:
      if (arch == Arch::i686) return "win32";
      return arch == Arch::x86_64 ? "win_amd64" : "win_arm64";
    case Family::macosx:
      return "macosx_" + macos_target(architecture).arch_name();
  }
  fail("cibuildwheel has no such platform");
}

std::string plain_tag(Family family, Architecture architecture, const Interpreter& python,
                      const std::string& deployment_target) {
  if (family != Family::macosx) return platform_name(family, architecture);
  Series oldest = std::max(oldest_macos(architecture, python),
                           Series::of_version(deployment_target).value_or(Series{}));
  // No tag can say 12.3, and one that said 12.0 would promise too much.
  if (oldest > Series{10, 15} && oldest.minor != 0) oldest = {oldest.major + 1, 0};
  Target target = macos_target(architecture);
  target.oldest = oldest;
  return target.tag();
}

}  // namespace felloe::recipe::cibuildwheel
