// Which files of a wheel Python can import. A binary is an extension module by what it exports, and
// not by its name: libraries for ctypes and cffi are often named like modules.
#pragma once

#include "linkage/binary.hpp"
#include "wheel/wheel.hpp"

namespace felloe::linkage {

// The dotted name by which the member's place and suffix would let it be imported: "demo" for
// "demo/__init__.py". Empty where there is none.
std::string import_name(const wheel::Wheel& wheel, const std::string& member);

// The modules whose entry points are among the exports: "core" for PyInit_core.
Strings module_entries(const SymbolNames& symbols);

// Whether the symbols have the entry point that an import of this dotted name looks for.
bool defines_module(const SymbolNames& symbols, const std::string& name);

}  // namespace felloe::linkage
