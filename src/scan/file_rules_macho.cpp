#include <algorithm>
#include <set>

#include "binary/macho/symbols.hpp"
#include "linkage/macho/binary.hpp"
#include "linkage/python_abi.hpp"
#include "linkage/python_modules.hpp"
#include "scan/baked_paths.hpp"
#include "scan/file_rules.hpp"

namespace felloe::scan {
namespace {

// Only the data that the code can read counts. The loader's own paths are the audit's concern.
void check_baked_paths(const PagedView& content, const linkage::MachoBinary& binary,
                       FindingCollector& collector) {
  BakedPathSearch search;
  for (const linkage::Section& section : binary.sections()) {
    if (glob_match_any({"*,__cstring", "*,__const", "*,__data"}, section.name))
      search.search_data(content, binary.bytes.sub(section.offset, section.size));
  }
  search.finish(collector);
}

// An extension module is linked with `-undefined dynamic_lookup`, since Python supplies its API
// only when it loads the module. The linker then says nothing of any other symbol that it lacks.
// In a file with a flat namespace every import looks like that, so nothing can be said of it.
Strings unbound_imports(const linkage::MachoBinary& binary) {
  std::set<std::string> names;
  for (const macho::Image& image : binary.images) {
    if (!image.has_flag(macho::header_flag::two_level)) continue;
    for (const macho::Import& import : macho::imports(image)) {
      if (import.library == macho::from_anywhere && !import.is_weak &&
          !linkage::is_python_symbol(import.name))
        names.emplace(import.name);
    }
  }
  return {names.begin(), names.end()};
}

std::optional<LibraryFacts> check_macho(const PagedView& content, const WheelFacts& wheel,
                                        FindingCollector& collector) {
  if (!macho::is_loadable(content.bytes)) return std::nullopt;
  const linkage::MachoBinary binary(content.bytes);
  check_baked_paths(content, binary, collector);
  const linkage::SymbolNames symbols = binary.symbol_names();
  LibraryFacts facts{.is_module = !linkage::module_entries(symbols).empty(),
                     .unbound_imports = unbound_imports(binary),
                     .sorted_exports = binary.exports()};
  facts.loads_unseen_libraries = std::ranges::any_of(
      binary.needed(), [](const std::string& name) { return name.starts_with("/System/"); });
  for (const std::string& name : wheel.removed_functions) {
    if (std::ranges::binary_search(facts.sorted_exports, name))
      facts.removed_exports.push_back(name);
    if (facts.is_module && std::ranges::binary_search(symbols.imports, std::string_view(name)))
      facts.removed_imports.push_back(name);
  }
  return facts;
}

}  // namespace

const BinaryRules macho_rules{.recognises = macho::has_magic, .run = check_macho};

}  // namespace felloe::scan
