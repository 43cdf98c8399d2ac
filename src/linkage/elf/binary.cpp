#include "linkage/elf/binary.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "binary/elf/notes.hpp"
#include "binary/gpu/code.hpp"

namespace felloe::linkage {
namespace {

// The old std::string has the abbreviation Ss, which only a demangler can tell from a name's
// letters.
bool names_old_string(std::string_view symbol) {
  if (symbol.starts_with("_ZNSs") || symbol.starts_with("_ZNKSs")) return true;
  return symbol.starts_with("_Z") && contains(symbol, "Ss") &&
         contains(demangle(std::string(symbol)), "std::string");
}

Section::Kind kind_of(const elf::Section& section) {
  constexpr std::uint64_t executable = 4;
  if (gpu::is_code_section(section.name)) return Section::Kind::gpu_code;
  if (section.name.starts_with(".debug") || section.name.starts_with(".zdebug")) {
    return Section::Kind::debug_information;
  }
  if (section.name == ".symtab" || section.name == ".strtab") return Section::Kind::symbol_table;
  return (section.flags & executable) != 0 ? Section::Kind::machine_code : Section::Kind::data;
}

}  // namespace

std::unique_ptr<ElfBinary> ElfBinary::open(const fs::path& path) {
  MappedFile mapped(path);
  auto binary = within(path.string(), [&] { return std::make_unique<ElfBinary>(mapped.view()); });
  binary->file = path;
  binary->mapping = std::move(mapped);
  return binary;
}

std::string ElfBinary::file_name() const {
  return (installed.empty() ? file : installed).filename();
}

std::string ElfBinary::name_in_chain(const fs::path& found_at) const {
  if (!distribution.empty()) return fmt::format("{} ({})", file_name(), distribution);
  if (!member.empty()) return member;
  return fmt::format("{} ({})", found_at.filename(), found_at.parent_path().lexically_normal());
}

std::vector<Section> ElfBinary::sections() const {
  std::vector<Section> all;
  for (const elf::Section& section : elf.sections()) {
    if (section.type == elf::sht::nobits) continue;
    all.push_back(
        {std::string(section.name), kind_of(section), section.offset, section.size, section.size});
  }
  return all;
}

Strings ElfBinary::search_path() const {
  return split(linking().runpath.value_or(linking().rpath.value_or("")), ":");
}

SymbolNames ElfBinary::symbol_names() const {
  SymbolNames names;
  for (const elf::Symbol& symbol : symbols_of(*this)) {
    if (symbol.binding != elf::Binding::global || symbol.absolute) continue;
    (symbol.defined ? names.exports : names.imports).push_back(symbol.name);
  }
  return names;
}

StringAbi ElfBinary::string_abi() const {
  if (string_abi_) return *string_abi_;
  bool old = false;
  bool cxx11 = false;
  for (const elf::Symbol& symbol : symbols_of(*this)) {
    cxx11 = cxx11 || names_new_string(symbol.name);
    old = old || names_old_string(symbol.name);
  }
  if (old) return string_abi_.emplace(cxx11 ? StringAbi::both : StringAbi::old);
  return string_abi_.emplace(cxx11 ? StringAbi::cxx11 : StringAbi::none);
}

std::optional<Arch> ElfBinary::arch() const {
  return find_named<Arch>(elf.identity().architecture());
}

std::optional<Libc> ElfBinary::libc() const {
  for (const std::string& library : linking().needed) {
    if (library == "libc.so.6" || library == "libm.so.6") return Libc::glibc;
    if (library.starts_with("libc.musl-") || library.starts_with("ld-musl-") ||
        library == "libc.so") {
      return Libc::musl;
    }
  }
  if (contains(linking().interpreter.value_or(""), "ld-musl-")) return Libc::musl;
  return std::nullopt;
}

bool ElfBinary::fits(const Target& target) const {
  return elf.identity().architecture() == name_of(target.arch) &&
         libc().value_or(target.libc) == target.libc;
}

std::vector<elf::Symbol> symbols_of(const ElfBinary& binary) {
  return within(binary.name(), [&] { return elf::dynamic_symbols(binary.elf); });
}

bool names_new_string(std::string_view symbol) {
  return contains(symbol, "7__cxx11") || contains(symbol, "B5cxx11");
}

bool same_code(const ElfBinary& one, const ElfBinary& other) {
  const std::string id = elf::build_id(one.elf);
  if (!id.empty() && id == elf::build_id(other.elf)) return true;
  // Linking again with another search path, as an install step may, changes the id.
  if (!one.elf.section_bytes(".text")) return one.bytes.text() == other.bytes.text();
  return std::ranges::all_of(Strings{".text", ".rodata", ".data"}, [&](const std::string& name) {
    return one.elf.section_bytes(name).value_or(ByteView()).text() ==
           other.elf.section_bytes(name).value_or(ByteView()).text();
  });
}

bool loads_alike(const ElfBinary& before, const fs::path& file) try {
  const auto after = ElfBinary::open(file);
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

bool has_symbols(const ElfBinary& binary) {
  return std::ranges::any_of(binary.elf.sections(), [](const elf::Section& section) {
    return section.type == elf::sht::symtab || section.name.starts_with(".debug_");
  });
}

bool imports_any(const ElfBinary& binary, const Strings& names) {
  return std::ranges::any_of(symbols_of(binary), [&](const elf::Symbol& symbol) {
    return !symbol.defined && has(names, symbol.name);
  });
}

}  // namespace felloe::linkage
