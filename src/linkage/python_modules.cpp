#include "linkage/python_modules.hpp"

#include <algorithm>

namespace felloe::linkage {
namespace {

bool is_ascii(char letter) {
  return static_cast<unsigned char>(letter) < 0x80;
}

// A digit may come first, as in the names that mypyc makes.
bool is_importable(const std::string& part) {
  return !part.empty() && part.find_first_of(".- +") == std::string::npos;
}

}  // namespace

std::string import_name(const wheel::Wheel& wheel, const std::string& member) {
  const wheel::Location location = wheel.location(member);
  Strings parts = split(location.path, "/");
  if (!location.in_site_packages() || parts.empty()) return {};
  const std::string file = parts.back();
  const auto halves = split_once(file, ".");
  const Strings suffixes{"py", "so", "pyd", "abi3*.so", "cpython-*.so", "pypy3*.so", "cp3*.pyd"};
  if (!halves || !glob_match_any(suffixes, halves->second)) return {};
  parts.back() = halves->first;
  if (parts.back() == "__init__") parts.pop_back();
  return std::ranges::all_of(parts, is_importable) ? join(parts, ".") : "";
}

Strings module_entries(const SymbolNames& symbols) {
  Strings names;
  for (const std::string_view symbol : symbols.exports) {
    for (const std::string_view start : {"PyInit_", "PyModExport_"}) {
      if (symbol.starts_with(start)) names.emplace_back(symbol.substr(start.size()));
    }
  }
  return names;
}

bool defines_module(const SymbolNames& symbols, const std::string& name) {
  const std::string last = name.substr(name.rfind('.') + 1);
  if (std::ranges::all_of(last, is_ascii)) return has(module_entries(symbols), last);
  // Any other name is spelled in Punycode.
  return std::ranges::any_of(symbols.exports, [](std::string_view symbol) {
    return symbol.starts_with("PyInitU_") || symbol.starts_with("PyModExportU_");
  });
}

}  // namespace felloe::linkage
