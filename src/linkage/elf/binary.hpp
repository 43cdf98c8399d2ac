// A loadable ELF file.
#pragma once

#include <memory>

#include "binary/elf/symbols.hpp"
#include "linkage/graph.hpp"
#include "model/target.hpp"

namespace felloe::linkage {

class ElfBinary : public Binary {
 public:
  // Throws if it is malformed.
  explicit ElfBinary(ByteView content) : Binary(content), elf(content) {}
  // The same, and the error names the file.
  static std::unique_ptr<ElfBinary> open(const fs::path& path);

  std::string name() const override { return member.empty() ? file.string() : member; }
  std::string name_in_chain(const fs::path& found_at) const override;
  std::string file_name() const override;
  std::vector<Section> sections() const override;
  Strings needed() const override { return linking().needed; }
  // The entries that the loader heeds: a RUNPATH cancels an RPATH.
  Strings search_path() const override;
  SymbolNames symbol_names() const override;
  StringAbi string_abi() const override;
  bool wants_executable_stack() const override { return elf.wants_executable_stack(); }

  const elf::Linking& linking() const { return elf.linking(); }
  // Nothing where no platform tag covers its processor.
  std::optional<Arch> arch() const;
  // Nothing where it links to no C library.
  std::optional<Libc> libc() const;
  bool fits(const Target& target) const;

  elf::File elf;
  fs::path installed;  // below the environment's prefix, if an installer puts it there
  fs::path origin;     // of an included file: the folder in which it was found

 private:
  mutable std::optional<StringAbi> string_abi_;  // finding it reads every symbol
};

// Every object of a graph that the ELF format made has an ElfBinary.
inline const ElfBinary& elf_of(const Object& object) {
  return static_cast<const ElfBinary&>(*object.binary);
}

// Its dynamic symbols. Throws, naming the file, if they are malformed.
std::vector<elf::Symbol> symbols_of(const ElfBinary& binary);

// Whether a mangled name has the std::string of the C++11 ABI in it.
bool names_new_string(std::string_view symbol);

// Whether two files hold one build, though they were since stripped or given other paths.
bool same_code(const ElfBinary& one, const ElfBinary& other);

// Whether `file`, which strip or objcopy made of `before`, is the same to the loader. They go by
// the section headers, and can ruin a file that another tool has rearranged.
bool loads_alike(const ElfBinary& before, const fs::path& file);

// Whether there is anything for strip to take.
bool has_symbols(const ElfBinary& binary);

// Whether it takes a function of one of these names from elsewhere.
bool imports_any(const ElfBinary& binary, const Strings& names);

}  // namespace felloe::linkage
