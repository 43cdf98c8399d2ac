#include "scan/debug_elf.hpp"

#include <algorithm>

#include "binary/elf/notes.hpp"

namespace felloe::scan {

bool is_linked_elf(ByteView start) {
  const auto identity = elf::identify(start.sub(0, std::min(start.size(), elf::identity_size)));
  return identity && identity->linked() && !identity->architecture().empty();
}

std::optional<MappedFile> find_debug_file(const elf::File& file, const fs::path& symbols) {
  const std::string id = elf::build_id(file);
  if (symbols.empty() || id.size() < 4) return std::nullopt;
  for (const fs::path& path :
       {symbols / "buildid" / id / "debuginfo",
        symbols / ".build-id" / id.substr(0, 2) / (id.substr(2) + ".debug")}) {
    if (fs::is_regular_file(path)) return MappedFile(path);
  }
  return std::nullopt;
}

bool is_own_code(const dwarf::CompileUnit& unit) {
  static const Strings toolchain = split_words(
      "*/libgcc/* */libstdc++-v3/* */sysdeps/* */csu/* */compiler-rt/* <artificial> abi-note.c "
      "init.c elf-init.c static-reloc.c atexit.c at_quick_exit.c pthread_atfork.c "
      "stack_chk_fail_local.c");
  const bool c_family =
      unit.producer.starts_with("GNU C") || contains(unit.producer, "clang version");
  const bool glibc_style = contains(unit.name, "/") || contains(unit.producer, "-fgnu89-inline");
  return c_family && !contains(unit.producer, "-fbuilding-libgcc") &&
         !glob_match_any({"*.s", "*.S"}, unit.name) &&
         !(glibc_style && glob_match_any(toolchain, unit.name));
}

}  // namespace felloe::scan
