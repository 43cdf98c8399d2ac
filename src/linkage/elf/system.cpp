#include "linkage/elf/system.hpp"

#include "base/error.hpp"
#include "linkage/format.hpp"

namespace felloe::linkage {
namespace {

struct ArchNames {
  std::string_view glibc_loader;
  std::string_view musl_loader;  // in /lib/ld-musl-NAME.so.1
  std::string_view musl_libc;    // in libc.musl-NAME.so.1
  std::string_view gnu;          // the first part of a multiarch name
};

ArchNames names_for(Arch arch) {
  switch (arch) {
    case Arch::x86_64:
      return {"/lib64/ld-linux-x86-64.so.2", "x86_64", "x86_64", "x86_64"};
    case Arch::i686:
      return {"/lib/ld-linux.so.2", "i386", "x86", "i386"};
    case Arch::aarch64:
      return {"/lib/ld-linux-aarch64.so.1", "aarch64", "aarch64", "aarch64"};
    case Arch::armv7l:
      return {"/lib/ld-linux-armhf.so.3", "armhf", "armv7", "arm"};
    case Arch::ppc64le:
      return {"/lib64/ld64.so.2", "powerpc64le", "ppc64le", "powerpc64le"};
    case Arch::ppc64:
      return {"/lib64/ld64.so.1", "powerpc64", "ppc64", "powerpc64"};
    case Arch::s390x:
      return {"/lib/ld64.so.1", "s390x", "s390x", "s390x"};
    case Arch::riscv64:
      return {"/lib/ld-linux-riscv64-lp64d.so.1", "riscv64", "riscv64", "riscv64"};
    case Arch::loongarch64:
      return {"/lib64/ld-linux-loongarch-lp64d.so.1", "loongarch64", "loongarch64", "loongarch64"};
  }
  fail("Linux has no names for {}", arch);
}

}  // namespace

std::optional<Target> linux_target_of_tag(std::string_view tag) {
  const bool musl = tag.starts_with("musllinux_");
  if (!musl && !tag.starts_with("manylinux") && !tag.starts_with("linux_")) return std::nullopt;
  for (const Arch arch : all_values<Arch>()) {
    if (tag.ends_with("_" + name_of(arch))) {
      return linux_target(arch, musl ? Libc::musl : Libc::glibc);
    }
  }
  // A 32-bit Python on a 64-bit ARM kernel names its wheels so.
  if (tag == "linux_armv8l") return linux_target(Arch::armv7l);
  return std::nullopt;
}

std::string loader_path(const Target& target) {
  const ArchNames names = names_for(target.arch);
  if (target.libc == Libc::musl) return fmt::format("/lib/ld-musl-{}.so.1", names.musl_loader);
  return std::string(names.glibc_loader);
}

std::string loader_name(const Target& target) {
  return std::string(base_name(loader_path(target)));
}

bool is_loader(const Target& target, std::string_view library) {
  if (library.starts_with("ld")) return library == loader_name(target);
  if (target.libc != Libc::musl) return false;
  const std::size_t dot = library.find('.');
  return dot != std::string_view::npos &&
         has({"libc", "libpthread", "librt", "libm", "libdl", "libutil", "libxnet"},
             library.substr(0, dot));
}

std::string libc_soname(const Target& target) {
  if (target.libc != Libc::musl) return "libc.so.6";
  return fmt::format("libc.musl-{}.so.1", names_for(target.arch).musl_libc);
}

std::string multiarch(const Target& target) {
  return fmt::format("{}-linux-{}{}", names_for(target.arch).gnu,
                     target.libc == Libc::musl ? "musl" : "gnu",
                     target.arch == Arch::armv7l ? "eabihf" : "");
}

}  // namespace felloe::linkage
