// The one place that says which system has which format.
#include "base/error.hpp"
#include "linkage/elf/format.hpp"
#include "linkage/elf/system.hpp"
#include "linkage/macho/format.hpp"
#include "linkage/pe/format.hpp"

namespace felloe::linkage {

const Format& format_for(Os os) {
  switch (os) {
    case Os::linux:
      return elf_format();
    case Os::windows:
      return pe_format();
    case Os::macos:
      return macho_format();
  }
  fail("there is no binary format for {}", os);
}

Os os_of_wheel(const wheel::WheelName& name) {
  for (const std::string& tag : name.platform_tags) {
    const auto target = Target::from_tag(tag);
    if (target && target->os != Os::linux) return target->os;
  }
  return Os::linux;
}

const Format& format_of_wheel(const wheel::WheelName& name) {
  return format_for(os_of_wheel(name));
}

std::optional<Os> os_of_bytes(ByteView head) {
  for (const Os os : all_values<Os>()) {
    if (format_for(os).has_magic(head)) return os;
  }
  return std::nullopt;
}

const Format* format_of_bytes(ByteView head) {
  const std::optional<Os> os = os_of_bytes(head);
  return os ? &format_for(*os) : nullptr;
}

Target linux_target(Arch arch, Libc libc) {
  return {Os::linux, arch, libc};
}

void require_host_for(Os os) {
  switch (os) {
    case Os::linux:
      // The model of ld.so follows this machine's symbolic links and absolute paths.
      if (host_os() == Os::linux) return;
      throw Error("on Windows, felloe audits and repairs only Windows and macOS wheels",
                  "run it on Linux");
    case Os::windows:
    case Os::macos:
      return;
  }
}

}  // namespace felloe::linkage
