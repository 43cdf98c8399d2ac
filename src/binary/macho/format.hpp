// The numbers of the Mach-O format that felloe uses.
#pragma once

#include <cstdint>

namespace felloe::macho {

constexpr std::uint32_t magic_32 = 0xfeedface, magic_64 = 0xfeedfacf;
// These two are stored with the high byte first, as is the table that follows them.
constexpr std::uint32_t universal_magic = 0xcafebabe, wide_universal_magic = 0xcafebabf;

namespace cpu {
constexpr std::uint32_t x86 = 7, x86_64 = 0x01000007, arm64 = 0x0100000c;
}

namespace file_type {
constexpr std::uint32_t program = 2, library = 6, bundle = 8, debug_information = 10;
}

namespace header_flag {
constexpr std::uint32_t two_level = 0x80, executable_stack = 0x20000,
                        position_independent = 0x200000;
}

// Load commands. dyld refuses a file with an unknown one that has the `required` bit.
namespace lc {
constexpr std::uint32_t required = 0x80000000;
constexpr std::uint32_t segment = 0x1, symbol_table = 0x2, load_library = 0xc, install_name = 0xd,
                        load_weak_library = 0x18 | required, wide_segment = 0x19, uuid = 0x1b,
                        rpath = 0x1c | required, signature = 0x1d,
                        reexport_library = 0x1f | required, lazy_library = 0x20, dyld_info = 0x22,
                        dyld_info_only = 0x22 | required, upward_library = 0x23 | required,
                        minimum_macos = 0x24, build_version = 0x32, export_trie = 0x33 | required,
                        chained_fixups = 0x34 | required;
}  // namespace lc

constexpr std::uint32_t platform_macos = 1;

constexpr std::uint64_t aligned(std::uint64_t number, std::uint64_t step) {
  return (number + step - 1) / step * step;
}

}  // namespace felloe::macho
