#include "toolchain/gcc_flags.hpp"

#include "store/cache.hpp"

namespace felloe::toolchain {
namespace {

using recipe::DebugInfo;

void add_hardening(const recipe::CodeOptions& code, Arch arch, Language language, Flags& flags) {
  extend(flags.first, {"-fstack-protector-strong", "-fstack-clash-protection"});
  if (arch == Arch::x86_64) flags.first.emplace_back("-fcf-protection=full");
  if (arch == Arch::aarch64) flags.first.emplace_back("-mbranch-protection=standard");
  if (language != Language::fortran) extend(flags.first, fortify_flags(code));
  flags.link_last.emplace_back("-Wl,-z,relro,-z,now,-z,noexecstack");
}

}  // namespace

Flags elf_flags(const recipe::CodeOptions& code, Arch arch, Language language) {
  Flags flags{.first = cpu_flags(code)};
  if (language != Language::fortran) extend(flags.first, string_abi_flags(code));
  if (code.hardening) add_hardening(code, arch, language, flags);
  extend(flags.first, debug_flags(code));
  if (code.debug_info != DebugInfo::none) flags.link_first.emplace_back("-Wl,--build-id=sha1");
  flags.first.push_back(cache_map_flag());
  flags.optimisation = optimisation_flags(code);
  return flags;
}

void add_elf_folders(const Installation& installation, Language language, Flags& flags) {
  for (const fs::path& folder : installation.include_folders)
    extend(flags.last, {language == Language::fortran ? "-I" : "-isystem", folder});
  for (const fs::path& folder : installation.library_folders) {
    extend(flags.link_last,
           {"-L" + folder.string(), "-Xlinker", "-rpath-link", "-Xlinker", folder});
    // Programs are run during a build. Libraries get their search paths from the repair.
    extend(flags.program_last, {"-Xlinker", "-rpath", "-Xlinker", folder});
  }
  if (!flags.program_last.empty()) flags.program_last.emplace_back("-Wl,--disable-new-dtags");
}

// For -ffast-math, GCC before 13 and older Clang link start-up code that flushes subnormal numbers
// to zero. The flag must stay, as one command may both compile and link. So the compiler is led to
// empty linker scripts of the same names, which it looks for under -B first.
void add_neighbour_flags(tools::Provisioner& provisioner, Flags& flags) {
  FolderContent content;
  for (const char* name : {"crtfastmath.o", "crtprec32.o", "crtprec64.o", "crtprec80.o"})
    content.files[name] = "/* A library leaves the floating-point mode as it is. */\n";
  const fs::path folder = make_tool_folder(provisioner, "start-files", content);
  extend(flags.library_first, {"-B" + folder.string() + "/", "-Wl,--exclude-libs,libstdc++.a"});
}

Strings cpu_flags(const recipe::CodeOptions& code) {
  return recipe::facts_of(code.cpu_level.value_or(recipe::CpuLevel::baseline)).flags;
}

Strings string_abi_flags(const recipe::CodeOptions& code) {
  if (!code.cxx11_abi) return {};
  return {fmt::format("-D_GLIBCXX_USE_CXX11_ABI={:d}", *code.cxx11_abi)};
}

Strings fortify_flags(const recipe::CodeOptions& code) {
  // Fortifying needs optimisation, and the C library warns where there is none.
  if (code.type == recipe::BuildType::debug) return {};
  return {"-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2"};
}

Strings debug_flags(const recipe::CodeOptions& code) {
  switch (code.debug_info) {
    case DebugInfo::lines:
      return {"-g1"};
    case DebugInfo::full:
      return {"-g"};
    case DebugInfo::none:
      break;
  }
  return {};
}

Strings optimisation_flags(const recipe::CodeOptions& code) {
  if (code.type == recipe::BuildType::debug) return {};
  return {code.type == recipe::BuildType::minsizerel ? "-Os" : "-O2"};
}

std::string cache_map_flag() {
  return fmt::format("-ffile-prefix-map={}={}/cache", cache_root(), wrapper::recorded_work_folder);
}

}  // namespace felloe::toolchain
