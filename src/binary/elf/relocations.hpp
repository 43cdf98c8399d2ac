// The relocations that the loader applies to an ELF file, and what they show.
#pragma once

#include <functional>

#include "binary/elf/file.hpp"

namespace felloe::elf {

struct Relocation {
  std::uint64_t address = 0;  // of the word that the loader fills in
  std::uint64_t type = 0;
  std::uint64_t symbol = 0;  // an index into the dynamic symbols; 0 for none
  std::uint64_t addend = 0;  // 0 in the tables that keep it in the word itself
};

// A number as wide as an address.
std::uint64_t read_word(ByteView bytes, Encoding encoding, std::uint64_t offset);

// Packed relative relocations are left out. They have neither a symbol nor an addend.
void for_each_relocation(const File& file, const std::function<void(const Relocation&)>& visit);

// The dynamic symbol that a relocation names. For none, it is the null symbol.
SymbolRecord symbol_of(const File& file, const Relocation& relocation);

// How many bytes the file's thread-local variables take of the block that each thread gets when it
// starts. That is all of them if code reaches any by the initial-exec model, and otherwise none.
std::uint64_t static_tls_size(const File& file);

}  // namespace felloe::elf
