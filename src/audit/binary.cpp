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

bool loads_alike(const Binary& before, const fs::path& file) try {
  const auto after = Binary::open(file);
  if (!after->elf.loadable() || after->linking() != before.linking()) return false;
  for (const elf::Segment& load : after->elf.segments()) {
    if (load.type == elf::pt::load && load.file_size != 0 &&
        (load.address - load.offset) % std::max<std::uint64_t>(load.align, 1) != 0) {
      return false;
    }
  }
  return std::ranges::all_of(before.elf.sections(), [&](const elf::Section& section) {
    // Symbols hold the numbers of sections, which may change.
    if ((section.flags & elf::shf::alloc) == 0 || section.type == elf::sht::nobits ||
        section.type == elf::sht::dynsym || section.size == 0 || section.name == ".vacated") {
      return true;
    }
    return after->elf.loaded(section.address, section.size).text() ==
           before.bytes.sub(section.offset, section.size).text();
  });
} catch (const Error&) {
  return false;
}

bool has_symbols(const Binary& binary) {
  return std::ranges::any_of(binary.elf.sections(), [](const elf::Section& section) {
    return section.type == elf::sht::symtab || section.name.starts_with(".debug_");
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
