// The dynamic symbols of an ELF file, with their versions.
#pragma once

#include "binary/elf/file.hpp"

namespace felloe::elf {

enum class SymbolType : std::uint8_t { none = 0, object = 1, function = 2, tls = 6, indirect = 10 };
enum class Binding : std::uint8_t { local = 0, global = 1, weak = 2, unique = 10 };

struct Symbol {
  std::string_view name;
  std::string_view version;       // empty for none
  std::string_view version_file;  // the library that a needed version must come from
  std::uint64_t value = 0, size = 0;
  SymbolType type = SymbolType::none;
  Binding binding = Binding::local;
  bool defined = false;
  bool absolute = false;        // true of the symbols that name versions
  bool default_version = true;  // name@@version, not name@version
};

// The size of the table, which no header states; the null symbol counts.
std::uint64_t symbol_count(const File& file);

// All but the null symbol, in the table's order. The views last as long as `file` stays in place.
std::vector<Symbol> dynamic_symbols(const File& file);

}  // namespace felloe::elf
