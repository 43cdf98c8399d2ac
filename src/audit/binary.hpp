// A loadable ELF file, wherever it is: in the wheel, in another distribution or on this machine.
#pragma once

#include <memory>

#include "audit/policy.hpp"
#include "base/file.hpp"
#include "binary/elf/symbols.hpp"

namespace felloe::audit {

struct Binary {
  explicit Binary(ByteView content) : bytes(content), elf(content) {}

  // Throws, naming the file, if it is malformed.
  static std::unique_ptr<Binary> open(const fs::path& path);

  const elf::Linking& linking() const { return elf.linking(); }
  // How a message names it.
  std::string name() const { return member.empty() ? file.string() : member; }
  std::string file_name() const;
  // Nothing where it links to no C library.
  std::optional<Libc> libc() const;
  bool fits(const Target& target) const;

  ByteView bytes;
  elf::File elf;
  std::string member;        // its name in an archive or RECORD, if it has one
  fs::path installed;        // below the environment's prefix, if an installer puts it there
  fs::path file;             // on this machine, with no links in it, if it is there
  fs::path origin;           // of an included file: the folder in which it was found
  std::string distribution;  // the other distribution that has it
  std::optional<MappedFile> mapping;
};

// Its dynamic symbols. Throws, naming the file, if they are malformed.
std::vector<elf::Symbol> symbols_of(const Binary& binary);

// Whether two files hold one build, though they were since stripped or given other paths.
bool same_code(const Binary& one, const Binary& other);

// Whether `file`, which strip or objcopy made of `before`, is the same to the loader. They go by
// the section headers, and can ruin a file that another tool has rearranged.
bool loads_alike(const Binary& before, const fs::path& file);

// Whether there is anything for strip to take.
bool has_symbols(const Binary& binary);

// Whether it defines the entry point of a Python extension module.
bool is_extension_module(const Binary& binary);

// Whether it takes a function of one of these names from elsewhere.
bool imports_any(const Binary& binary, const Strings& names);

}  // namespace felloe::audit
