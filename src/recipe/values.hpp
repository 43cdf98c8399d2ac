// The values that felloe knows the meaning of. Each parser takes every accepted spelling, gives
// the normal one, and throws a usage error for anything else.
#pragma once

#include <optional>

#include "base/text.hpp"
#include "recipe/keys.hpp"

namespace felloe::recipe {

const Strings& supported_pythons();  // oldest first: "3.9" ... "3.14t"
std::string parse_python(std::string_view text);
std::string python_tag(const std::string& python);     // "cp313t"
std::string python_number(const std::string& python);  // "3.13"

struct Platform {
  std::string tag;      // never an alias
  std::string spelled;  // as it was typed, with its architecture
  std::string architecture;
  std::string glibc;  // empty for musllinux and linux
  bool portable() const { return !tag.starts_with("linux_"); }
};
Platform parse_platform(std::string_view text);

struct Accelerator {
  std::string kind;  // "cpu", "cuda" or "rocm"
  std::string version;
};
Accelerator parse_accelerator(std::string_view text);

struct Compiler {
  std::string family;  // "gcc" or "clang"
  std::string major;   // may be empty
};
Compiler parse_compiler(std::string_view text);

struct CpuLevel {
  std::string name;
  unsigned needed = 1;  // the x86-64 level that a binary with these instructions is marked with
  Strings flags;
  Strings features;  // as /proc/cpuinfo names them
};
const CpuLevel& parse_cpu_level(std::string_view text);

// "90", "90s", "15m", "1.5h"
double parse_duration(std::string_view text);

// The normal spelling of one value of `key`. Empty text always means "not set".
std::string normal_value(const Key& key, const std::string& text);

}  // namespace felloe::recipe
