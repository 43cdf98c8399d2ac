#include <algorithm>

#include "base/data_file.hpp"
#include "binary/dwarf/source_files.hpp"
#include "binary/elf/notes.hpp"
#include "binary/elf/relocations.hpp"
#include "binary/elf/start_up.hpp"
#include "linkage/cpu_level.hpp"
#include "scan/baked_paths.hpp"
#include "scan/debug_elf.hpp"
#include "scan/file_rules.hpp"

namespace felloe::scan {
namespace {

using Symbols = std::vector<elf::Symbol>;

// Only the compiled part of libstdc++ defines these. Its headers give other code many symbols of
// namespace std too, which do no harm.
bool is_of_compiled_libstdcxx(std::string_view name) {
  return name == "_ZNSt6localeC1Ev" || name == "_ZNSt8ios_base4InitC1Ev" ||
         name == "_ZN9__gnu_cxx27__verbose_terminate_handlerEv";
}

void check_cxx_runtime(const elf::File& file, const Symbols& symbols, FindingCollector& collector) {
  bool has_runtime = false;
  bool has_unique_symbols = false;
  for (const elf::Symbol& symbol : symbols) {
    has_runtime |= symbol.defined && is_of_compiled_libstdcxx(symbol.name);
    has_unique_symbols |= symbol.binding == elf::Binding::unique;
  }
  if (!has_runtime) return;
  if (!file.linking().soname.value_or("").starts_with("libstdc++")) {
    collector.add("FE8002",
                  "exports a static copy of libstdc++, which other C++ code in the process can "
                  "get mixed up with");
  } else if (has_unique_symbols) {
    collector.add("FE8004",
                  "is a second libstdc++, which shares its unique symbols with the system's under "
                  "any file name");
  }
}

// The x86-64 level that a compiler's flag needs, or 0 for a flag that says nothing of it.
unsigned level_of_flag(const std::string& flag) {
  static const Json levels = read_data_file("x86_64_levels.toml");
  for (const auto& [name, flags] : levels.items()) {
    if (glob_match_any(split_words(flags.text()), flag)) return linkage::parse_cpu_level(name);
  }
  return 0;
}

struct CpuChoice {
  unsigned level = 1;
  std::string flag;  // that needs the level
  bool is_native = false;
};

CpuChoice cpu_choice(const std::string& producer) {
  CpuChoice processor;
  CpuChoice feature;
  for (const std::string& flag : split_words(producer)) {
    if (flag.starts_with("-march=") || flag.starts_with("-mcpu=")) {
      processor = {std::max(level_of_flag(flag), 1U), flag, contains(flag, "=native")};
    } else if (flag.starts_with("-m") && !flag.starts_with("-mno-")) {
      if (const unsigned level = level_of_flag(flag); level > feature.level)
        feature = {level, flag};
    }
    // GCC records the processor in place of `native`, and then every feature that it has or lacks.
    if (flag == "-mno-3dnow" && contains(producer, " -mmmx ")) processor.is_native = true;
  }
  if (feature.level <= processor.level) return processor;
  feature.is_native = processor.is_native;
  return feature;
}

// Unpacking more would make a repair slow.
bool has_large_compressed_dwarf(const elf::File& file) {
  constexpr std::uint64_t compressed = 0x800, most = 4 << 20;
  const auto info = std::ranges::find(file.sections(), ".debug_info", &elf::Section::name);
  return info != file.sections().end() && (info->flags & compressed) != 0 && info->size > most;
}

// A project that chooses its code at run time compiles some files for newer processors, and may
// have a whole library for each. So only an extension module with no baseline code counts.
void check_compiler_flags(const elf::File& debug, bool is_module, unsigned allowed,
                          FindingCollector& collector) {
  if (has_large_compressed_dwarf(debug)) return;
  std::map<std::string, CpuChoice> by_producer;
  for (const dwarf::CompileUnit& unit : dwarf::compile_units(debug)) {
    if (!is_own_code(unit) || by_producer.contains(unit.producer)) continue;
    const CpuChoice& choice = by_producer[unit.producer] = cpu_choice(unit.producer);
    if (choice.is_native && (choice.level > allowed || allowed == 1)) {
      collector.add(cpu_flag_rule, fmt::format("holds {}, which was compiled with -march=native, "
                                               "for the processor of the build machine",
                                               unit.name));
      return;
    }
  }
  const auto lowest = std::ranges::min_element(
      by_producer, {}, [](const auto& entry) { return entry.second.level; });
  if (!is_module || lowest == by_producer.end() || lowest->second.level <= allowed) return;
  collector.add(cpu_flag_rule,
                fmt::format("was compiled with {} throughout, so it needs more than the {} that "
                            "its tag promises",
                            lowest->second.flag, linkage::cpu_level_name(allowed)));
}

void check_cpu_level(const elf::File& file, bool is_module, const WheelFacts& wheel,
                     FindingCollector& collector) {
  if (const unsigned level = elf::x86_level(file); level > wheel.cpu_level) {
    collector.add(cpu_mark_rule, fmt::format("is marked for {}, which no platform tag promises",
                                             linkage::cpu_level_name(level)));
  } else if (const auto split = find_debug_file(file, wheel.symbols)) {
    check_compiler_flags(elf::File(split->view()), is_module, wheel.cpu_level, collector);
  } else {
    check_compiler_flags(file, is_module, wheel.cpu_level, collector);
  }
}

LibraryFacts check_library(const elf::File& file, const WheelFacts& wheel,
                           FindingCollector& collector) {
  const Symbols symbols = elf::dynamic_symbols(file);
  LibraryFacts facts{.needed = file.linking().needed, .static_tls = elf::static_tls_size(file)};
  if (const auto& soname = file.linking().soname) facts.names.push_back(*soname);
  std::vector<std::uint64_t> module_entries;
  for (const elf::Symbol& symbol : symbols) {
    if (!symbol.name.starts_with("Py")) continue;
    if (symbol.defined && glob_match_any({"PyInit*_*", "PyModExport*_*"}, symbol.name))
      module_entries.push_back(symbol.value);
    if (!has(wheel.removed_functions, symbol.name)) continue;
    if (symbol.defined) {
      facts.removed_exports.emplace_back(symbol.name);
    } else if (symbol.binding != elf::Binding::weak) {
      facts.removed_imports.emplace_back(symbol.name);
    }
  }
  facts.is_module = !module_entries.empty();
  if (!facts.is_module) facts.removed_imports.clear();

  const std::string how = elf::start_up_mode_change(file, symbols, module_entries);
  if (!how.empty()) {
    collector.add("FE8001", fmt::format("changes the floating-point mode of the process when it is "
                                        "loaded, through {}",
                                        how));
  }
  check_cxx_runtime(file, symbols, collector);
  return facts;
}

// Only the data that the code can read counts. The loader's own paths are the audit's concern.
void check_baked_paths(const PagedView& content, const elf::File& file,
                       FindingCollector& collector) {
  BakedPathSearch search;
  for (const elf::Section& section : file.sections()) {
    if (!glob_match_any({".rodata*", ".lrodata*", ".data*", ".ldata*"}, section.name)) continue;
    if (const auto bytes = file.section_bytes(section.name)) search.search_data(content, *bytes);
  }
  search.finish(collector);
}

std::optional<LibraryFacts> check_elf(const PagedView& content, const WheelFacts& wheel,
                                      FindingCollector& collector) {
  const elf::File file(content.bytes);
  if (!file.loadable()) return std::nullopt;
  check_baked_paths(content, file, collector);
  // A program has its process to itself.
  std::optional<LibraryFacts> facts;
  if (!file.is_program()) facts = check_library(file, wheel, collector);
  try {
    check_cpu_level(file, facts && facts->is_module, wheel, collector);
  } catch (const Error& error) {
    // Debug information that cannot be read does not keep the library from being loaded.
    if (error.code() == ExitCode::interrupted) throw;
  }
  return facts;
}

}  // namespace

const BinaryRules elf_rules{.recognises = is_linked_elf, .run = check_elf};

}  // namespace felloe::scan
