// The values of the recipe's keys that felloe knows the meaning of.
#pragma once

#include "base/json.hpp"

namespace felloe::recipe {

enum class EnvironmentKind { conda, host, container, modules };
constexpr auto names_of(EnvironmentKind) {
  return enum_names("conda", "host", "container", "modules");
}

enum class ContainerEngine { podman, docker, bubblewrap, apptainer };
constexpr auto names_of(ContainerEngine) {
  return enum_names("podman", "docker", "bubblewrap", "apptainer");
}

enum class IndexStrategy { first_index, best_match };
constexpr auto names_of(IndexStrategy) {
  return enum_names("first-index", "best-match");
}

enum class BuildType { release, debug, relwithdebinfo, minsizerel };
constexpr auto names_of(BuildType) {
  return enum_names("release", "debug", "relwithdebinfo", "minsizerel");
}

enum class DebugInfo { lines, full, none };
constexpr auto names_of(DebugInfo) {
  return enum_names("lines", "full", "none");
}

enum class ExecutableStack { refuse, clear, allow };
constexpr auto names_of(ExecutableStack) {
  return enum_names("refuse", "clear", "allow");
}

enum class Hardware { gpu };
constexpr auto names_of(Hardware) {
  return enum_names("gpu");
}

enum class TestRuntime { oldest, native };
constexpr auto names_of(TestRuntime) {
  return enum_names("oldest", "native");
}

enum class CpuLevel { baseline, sse3, v2, avx, v3, v4 };
constexpr auto names_of(CpuLevel) {
  return enum_names("x86-64", "sse3", "x86-64-v2", "avx", "x86-64-v3", "x86-64-v4");
}

struct CpuLevelFacts {
  unsigned needed = 1;  // the x86-64 level that a binary with these instructions is marked with
  Strings flags;
  Strings features;  // as /proc/cpuinfo names them
};
const CpuLevelFacts& facts_of(CpuLevel level);

enum class CompilerFamily { gcc, clang };
constexpr auto names_of(CompilerFamily) {
  return enum_names("gcc", "clang");
}

struct Compiler {
  CompilerFamily family = CompilerFamily::gcc;
  std::optional<unsigned> major;

  std::string name() const;  // "gcc14", "clang"
  bool operator==(const Compiler&) const = default;
};
Json to_json(const Compiler& compiler);
void from_json(const Json& json, Compiler& compiler);

struct Duration {
  std::string text;  // as the recipe spells it
  double seconds = 0;
};

}  // namespace felloe::recipe
