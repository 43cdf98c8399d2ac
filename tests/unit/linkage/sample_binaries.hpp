// ELF and PE files that hold no code, and only say what a loader reads.
#pragma once

#include <optional>

#include "base/text.hpp"

namespace felloe {

struct SampleElf {
  Strings needed;
  std::optional<std::string> soname, rpath, runpath;
  std::string glibc_version;   // that it needs of libc.so.6, such as "GLIBC_2.28"
  std::string mark;            // makes two files differ
  std::uint16_t machine = 62;  // x86-64
  bool executable_stack = false;

  std::string bytes() const;
};

struct SamplePe {
  Strings imports;
  Strings delay_imports;
  std::string forwards_to;  // a DLL's name without ".dll"
  std::string mark;
  std::uint16_t machine = 0x8664;
  std::uint8_t linker_minor = 0;  // of Visual C++ 14
  bool is_program = false;

  std::string bytes() const;
};

}  // namespace felloe
