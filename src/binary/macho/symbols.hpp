// The symbols that dyld binds. They are read from dyld's own tables, which stripping leaves whole.
// The symbol table serves only for a file that is too old to have those.
//
// The file spells the C name `f` as "_f". Names here are without that underscore, as in ELF.
#pragma once

#include "binary/macho/image.hpp"

namespace felloe::macho {

// An import names the library that is to supply it by its number, counted from 1, or has one of
// these.
constexpr int from_itself = 0, from_program = -1, from_anywhere = -2, from_weak_definition = -3;

struct Import {
  std::string_view name;
  int library = from_anywhere;
  bool is_weak = false;  // it may be missing
  auto operator<=>(const Import&) const = default;
};

// Both are sorted and have each entry once. They throw if the tables are malformed.
std::vector<Import> imports(const Image& image);
Strings exports(const Image& image);

// Whether the symbol table says which object files hold the debug information.
bool has_debug_map(const Image& image);
// Whether it has symbols that only a debugger reads.
bool has_local_symbols(const Image& image);

}  // namespace felloe::macho
