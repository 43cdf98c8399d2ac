#include "audit/binary.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "binary/elf/notes.hpp"

namespace felloe::audit {

std::unique_ptr<Binary> Binary::open(const fs::path& path) {
  MappedFile mapped(path);
  auto binary = within(path.string(), [&] { return std::make_unique<Binary>(mapped.view()); });
  binary->file = path;
  binary->mapping = std::move(mapped);
  return binary;
}

std::string Binary::file_name() const {
  return (installed.empty() ? file : installed).filename();
}

std::optional<Libc> Binary::libc() const {
  for (const std::string& needed : linking().needed) {
    if (needed == "libc.so.6" || needed == "libm.so.6") return Libc::glibc;
    if (needed.starts_with("libc.musl-") || needed.starts_with("ld-musl-") || needed == "libc.so") {
      return Libc::musl;
    }
  }
  if (contains(linking().interpreter.value_or(""), "ld-musl-")) return Libc::musl;
  return std::nullopt;
}

bool Binary::fits(const Target& target) const {
  return elf.identity().architecture() == target.architecture &&
         libc().value_or(target.libc) == target.libc;
}

std::vector<elf::Symbol> symbols_of(const Binary& binary) {
  return within(binary.name(), [&] { return elf::dynamic_symbols(binary.elf); });
}

bool same_code(const Binary& one, const Binary& other) {
  const std::string id = elf::build_id(one.elf);
  if (!id.empty() && id == elf::build_id(other.elf)) return true;
  // Linking again with another search path, as an install step may, changes the id.
  if (!one.elf.section_bytes(".text")) return one.bytes.text() == other.bytes.text();
  return std::ranges::all_of(Strings{".text", ".rodata", ".data"}, [&](const std::string& name) {
    return one.elf.section_bytes(name).value_or(ByteView()).text() ==
           other.elf.section_bytes(name).value_or(ByteView()).text();
  });
}

bool is_extension_module(const Binary& binary) {
  const std::string name = binary.file_name();
  if (!name.ends_with(".so")) return false;
  std::string stem = name.substr(0, name.find('.'));
  if (stem == "__init__") stem = binary.installed.parent_path().filename();
  const Strings entries{"PyInit_" + stem, "PyModExport_" + stem, "_cffi_pypyinit_" + stem,
                        "HPyInit_" + stem};
  return std::ranges::any_of(symbols_of(binary), [&](const elf::Symbol& symbol) {
    return symbol.defined && (has(entries, symbol.name) || symbol.name.starts_with("PyInitU_"));
  });
}

bool imports_any(const Binary& binary, const Strings& names) {
  return std::ranges::any_of(symbols_of(binary), [&](const elf::Symbol& symbol) {
    return !symbol.defined && has(names, symbol.name);
  });
}

}  // namespace felloe::audit
