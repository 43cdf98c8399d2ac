#include "toolchain/stubs.hpp"

#include "base/file.hpp"
#include "base/log.hpp"
#include "binary/elf/file.hpp"
#include "binary/elf/symbols.hpp"

namespace felloe::toolchain {
namespace {

std::string definition(const elf::Symbol& symbol) {
  const bool thread_local_data = symbol.type == elf::SymbolType::tls;
  if (!thread_local_data && symbol.type != elf::SymbolType::object) {
    return fmt::format(".globl {0}; .type {0},%function; .set {0},stub_function", symbol.name);
  }
  return fmt::format(
      ".pushsection {2}; .balign 16; .globl {0}; .type {0},%{3}; .size {0},{1}; {0}: .zero {1}+1; "
      ".popsection",
      symbol.name, symbol.size, thread_local_data ? R"(.tbss,\"awT\",%nobits)" : ".data",
      thread_local_data ? "tls_object" : "object");
}

// Whether the name can stand unquoted in assembly and in a version script.
bool is_safe_name(std::string_view name) {
  return !name.empty() && name.find_first_not_of(
                              "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.") ==
                              std::string_view::npos;
}

}  // namespace

bool can_make_stub_of(const fs::path& real) {
  return elf::has_magic(MappedFile(real).view());
}

fs::path make_stub(const Command& compiler, const fs::path& real, const fs::path& folder,
                   const std::function<bool(std::string_view)>& allows) {
  const MappedFile bytes(real);
  const elf::File file(bytes.view());
  std::map<std::string_view, std::size_t> ranks;  // a library lists its versions from old to new
  for (const elf::DefinedVersion& version : file.defined_versions())
    ranks[version.name] = version.index;
  std::map<std::string_view, elf::Symbol> chosen;
  for (const elf::Symbol& symbol : elf::dynamic_symbols(file)) {
    if (!symbol.defined || symbol.absolute || symbol.binding == elf::Binding::local ||
        !is_safe_name(symbol.name))
      continue;
    if (has({"_init", "_fini", "_end", "_edata", "__bss_start"}, symbol.name) ||
        !allows(symbol.version))
      continue;
    const auto [entry, added] = chosen.emplace(symbol.name, symbol);
    if (!added && ranks[symbol.version] > ranks[entry->second.version]) entry->second = symbol;
  }

  std::string source = "__attribute__((used)) static int stub_function(void) { return 100; }\n";
  std::map<std::string_view, std::string> versions;
  for (const auto& [name, symbol] : chosen) {
    source += fmt::format("__asm__(\"{}\");\n", definition(symbol));
    if (is_safe_name(symbol.version)) versions[symbol.version] += fmt::format("{};\n", name);
  }
  std::string script = versions.empty() ? "{ global: *; };\n" : "";
  for (const auto& [version, names] : versions)
    script += fmt::format("{} {{ global:\n{}}};\n", version, names);

  const TempDir scratch;
  write_file(scratch.path() / "stub.c", source);
  write_file(scratch.path() / "versions", script);
  const std::string soname = fs::path(file.linking().soname.value_or(real)).filename();
  fs::create_directories(folder);
  Command command = compiler;
  command.folder = scratch.path();
  extend(command.arguments,
         {"-shared", "-fPIC", "-nostdlib", "-g0", "stub.c", "-Wl,--version-script=versions",
          "-Wl,-soname," + soname, "-o", folder / soname});
  run_checked(command, "making a stub of " + soname + ": the compiler");
  return folder / soname;
}

}  // namespace felloe::toolchain
