#include <algorithm>
#include <array>
#include <set>

#include "base/error.hpp"
#include "base/file.hpp"
#include "binary/dwarf/source_files.hpp"
#include "binary/elf/notes.hpp"
#include "binary/elf/symbols.hpp"
#include "scan/characters.hpp"
#include "scan/debug_elf.hpp"
#include "scan/hardening.hpp"

namespace felloe::scan {
namespace {

using Names = std::set<std::string, std::less<>>;

constexpr std::uint64_t dt_textrel = 22, dt_bind_now = 24, dt_flags = 30;
constexpr std::uint64_t df_textrel = 4, df_bind_now = 8, df_1_now = 1;
constexpr std::uint32_t x86_features = 0xc0000002, aarch64_features = 0xc0000000;

bool has_flag(const elf::File& file, std::uint64_t tag, std::uint64_t flag) {
  return (file.dynamic_value(tag).value_or(0) & flag) != 0;
}

void check_segments(const elf::File& file, FindingCollector& collector) {
  if (file.header().type == elf::et::exec)
    collector.add("BA3001", "it is not position independent");
  const elf::Segment* stack = file.segment(elf::pt::gnu_stack);
  if (file.wants_executable_stack()) {
    Finding& finding = collector.add(
        "BA3002", stack != nullptr ? "it asks for an executable stack"
                                   : "it has no PT_GNU_STACK, so the stack becomes executable");
    // In a program this affects no other code, and does not stop it from starting.
    if (stack == nullptr && file.is_program()) finding.level = Level::warning;
    if (stack != nullptr) collector.add("BA3006", "PT_GNU_STACK has the execute flag");
  }
  if (file.segment(elf::pt::gnu_relro) == nullptr)
    collector.add("BA3010", "it has no PT_GNU_RELRO").unhardened = true;
  constexpr std::uint32_t both = elf::pf::w | elf::pf::x;
  if (std::ranges::any_of(file.segments(), [](const elf::Segment& segment) {
        return segment.type == elf::pt::load && (segment.flags & both) == both;
      })) {
    collector.add("FE1004", "a segment is both writable and executable");
  }
}

void check_search_paths(const elf::Linking& linking, FindingCollector& collector) {
  const auto from_origin = [](std::string_view path) {
    return path.starts_with("$ORIGIN") || path.starts_with("${ORIGIN}");
  };
  Strings entries = split(linking.runpath.value_or(linking.rpath.value_or("")), ":");
  for (const std::string& needed : linking.needed) {
    if (contains(needed, "/")) entries.push_back(needed);
  }
  for (const std::string& entry : std::set(entries.begin(), entries.end())) {
    if (from_origin(entry)) continue;
    if (!entry.starts_with('/')) {
      collector.add("FE1003",
                    fmt::format("it looks for libraries in '{}', under the current folder", entry),
                    entry);
      continue;
    }
    // An absolute path may point to a site's software stack on purpose, which only the wheel's
    // owner can know.
    const bool shared = glob_match_any({"/tmp/*", "/var/tmp/*", "/dev/shm/*"}, entry + '/');
    const std::string message = fmt::format("it looks for libraries in {}{}", entry,
                                            shared ? ", which any user can create" : "");
    collector.add("FE1003", message, entry).level = Level::warning;
  }
}

void check_dynamic(const elf::File& file, FindingCollector& collector) {
  const bool now = file.dynamic_value(dt_bind_now) || has_flag(file, dt_flags, df_bind_now) ||
                   has_flag(file, elf::dt::flags_1, df_1_now);
  const bool static_program = file.is_program() && !file.linking().interpreter;
  if (!now && !static_program)
    collector.add("BA3011", "it does not ask for BIND_NOW").unhardened = true;
  if (file.dynamic_value(dt_textrel) || has_flag(file, dt_flags, df_textrel)) {
    collector.add("FE1002", "it has text relocations");
  }
  check_search_paths(file.linking(), collector);
}

// The linker merges all properties into one note.
std::uint32_t gnu_property(const elf::File& file, std::uint32_t type) {
  const elf::Segment* segment = file.segment(elf::pt::gnu_property);
  const ByteView note = segment != nullptr
                            ? file.image().sub(segment->offset, segment->file_size)
                            : file.section_bytes(".note.gnu.property").value_or(ByteView());
  const auto word = [&](std::uint64_t at) {
    return note.read<std::uint32_t>(at, file.encoding().endian);
  };
  for (std::uint64_t at = 16; note.contains(at, 12);
       at += 8 + elf::round_up(word(at + 4), file.encoding().word_size())) {
    if (word(at) == type) return word(at + 8);
  }
  return 0;
}

// _init comes from crti.o, and starts with a landing pad if that was built to be protected.
bool has_unprotected_start_files(const elf::File& file) {
  constexpr std::uint64_t dt_init = 12;
  constexpr std::array<std::uint32_t, 4> pads{0xfa1e0ff3, 0xfb1e0ff3,   // endbr64, endbr32
                                              0xd503245f, 0xd503233f};  // bti c, paciasp
  const auto address = file.dynamic_value(dt_init);
  return address && std::ranges::count(pads, file.loaded(*address, 4).read<std::uint32_t>(0)) == 0;
}

void check_control_flow(const elf::File& file, FindingCollector& collector) {
  const std::string_view architecture = file.identity().architecture();
  Strings missing;
  if (architecture == "x86_64" || architecture == "i686") {
    const std::uint32_t features = gnu_property(file, x86_features);
    if ((features & 1) == 0) missing.emplace_back("IBT");
    if ((features & 2) == 0) missing.emplace_back("SHSTK");
  } else if (architecture == "aarch64" && (gnu_property(file, aarch64_features) & 1) == 0) {
    missing.emplace_back("BTI");
  }
  if (missing.empty()) return;
  Finding& finding = collector.add("FE1001", "it is not marked for " + join(missing, " or "));
  if (!has_unprotected_start_files(file)) return;
  finding.message +=
      ", as the C library's start files that it was linked with lack that protection";
  finding.fix = rule_of(finding)->other_fixes.at("start-files");
}

// Only the symbols that a rule asks about are kept.
struct Symbols {
  Names imported;
  bool stack_check = false;
  bool fortified = false;
  bool safe_stack = false;
  bool any = false;

  void see(std::string_view name) {
    any = true;
    if (!name.starts_with("__")) return;
    name = name.substr(0, name.find('@'));
    stack_check |= name.starts_with("__stack_chk_") || name == "__intel_security_cookie";
    fortified |= name.ends_with("_chk");
    safe_stack |= name.starts_with("__safestack_");
  }

  void read_dynamic(const elf::File& file) {
    for (const elf::Symbol& symbol : elf::dynamic_symbols(file)) {
      see(symbol.name);
      if (!symbol.defined && symbol.version.starts_with("GLIBC_")) imported.emplace(symbol.name);
    }
  }

  void read_table(const elf::File& file) {
    std::string_view names = file.section_bytes(".strtab").value_or(ByteView()).text();
    for (std::size_t end = 0; (end = names.find('\0')) != std::string_view::npos;) {
      see(names.substr(0, end));
      names.remove_prefix(end + 1);
    }
  }
};

// The compiler drops the check of the second kind wherever it cannot know a size, or can prove it.
void check_fortify(const Symbols& symbols, FindingCollector& collector) {
  static const Strings always_checked =
      split_words("printf fprintf vprintf vfprintf dprintf asprintf vasprintf syslog longjmp");
  static const Strings sometimes_checked = split_words(
      "sprintf snprintf vsprintf vsnprintf memcpy memmove mempcpy memset stpcpy strcpy strncpy "
      "strcat strncat gets fgets fread read pread readlink realpath getcwd recv recvfrom wcscpy "
      "wmemcpy mbstowcs wcstombs");
  if (symbols.fortified) return;
  for (const Strings* candidates : {&always_checked, &sometimes_checked}) {
    Strings used = *candidates;
    std::erase_if(used, [&](const std::string& name) { return !symbols.imported.contains(name); });
    if (used.empty()) continue;
    collector
        .add("BA3030",
             fmt::format("it calls {} unchecked, and no checked function", join(used, ", ")))
        .level = candidates == &always_checked ? Level::warning : Level::note;
    return;
  }
}

// The last of the flags that start with one of `stems`.
std::string last_flag(const dwarf::CompileUnit& unit, const Strings& stems) {
  std::string found;
  for (const std::string& word : split_words(unit.producer)) {
    if (std::ranges::any_of(stems, [&](const auto& stem) { return word.starts_with(stem); }))
      found = word;
  }
  return found;
}

// "GNU C17 12.2.0 -O2" has 12.
std::optional<std::uint64_t> gcc_major(const dwarf::CompileUnit& unit) {
  const Strings words = split_words(unit.producer);
  if (words.size() < 3 || words[0] != "GNU") return std::nullopt;
  return parse_number(leading(words[2], is_digit));
}

template <typename Lacks>
void report_units(const std::vector<dwarf::CompileUnit>& units, Lacks lacks, std::string_view rule,
                  std::string_view what, FindingCollector& collector) {
  const auto count = std::ranges::count_if(units, lacks);
  if (count == 0) return;
  const std::string& first = std::ranges::find_if(units, lacks)->name;
  Finding& finding =
      collector.add(rule, count == 1 ? fmt::format("{} was compiled {}", first, what)
                                     : fmt::format("{} and {} were compiled {}", first,
                                                   count_of(count - 1, "other file"), what));
  finding.unhardened = rule != "BA3004";
}

void check_compiling(std::vector<dwarf::CompileUnit> units, const Symbols& symbols,
                     FindingCollector& collector) {
  const bool had_units = !units.empty();
  std::erase_if(units, [](const dwarf::CompileUnit& unit) { return !is_own_code(unit); });
  report_units(
      units, [](const dwarf::CompileUnit& unit) { return unit.version < 5; }, "BA3004",
      "with DWARF older than 5", collector);
  const bool had_own = !units.empty();
  std::erase_if(units,
                [](const dwarf::CompileUnit& unit) { return !contains(unit.producer, " -"); });
  if (units.empty()) {
    if (symbols.any && !symbols.stack_check)
      collector.add("BA3003", "it never checks a stack canary");
    if (!had_units || had_own) {
      collector.add("FE1005", had_own ? "its debug information records no compiler flags"
                                      : "it has no debug information, and none was given");
    }
    return;
  }
  const auto unprotected = [](const dwarf::CompileUnit& unit) {
    const std::string flag =
        last_flag(unit, {"-fstack-protector", "-fno-stack-protector", "-fhardened"});
    return !flag.ends_with("-strong") && !flag.ends_with("-all") && flag != "-fhardened";
  };
  const auto may_clash = [](const dwarf::CompileUnit& unit) {
    const std::string flag = last_flag(unit, {"-fstack-clash", "-fno-stack-clash", "-fhardened"});
    return gcc_major(unit).value_or(8) >= 8 && (flag.empty() || flag.starts_with("-fno-"));
  };
  report_units(units, unprotected, "BA3003", "without -fstack-protector-strong", collector);
  report_units(units, may_clash, "BA3005", "without -fstack-clash-protection", collector);
}

void check_compilers(const elf::File& file, const elf::File& debug, const Symbols& symbols,
                     FindingCollector& collector) {
  const std::string all = join(elf::comments(file.section_bytes(".comment") ? file : debug), "; ");
  if (!all.empty()) collector.add("BA4002", all);
  // SafeStack cannot be used in a library.
  if (contains(all, "clang version") && file.is_program() && !symbols.safe_stack) {
    collector.add("BA3031", "it was built by Clang without SafeStack");
  }
}

void check_code(const elf::File& file, const fs::path& folder, FindingCollector& collector) {
  const auto split_bytes = find_debug_file(file, folder);
  const auto split_file =
      split_bytes ? std::optional(elf::File(split_bytes->view())) : std::nullopt;
  const elf::File& debug = split_file ? *split_file : file;
  Symbols symbols;
  symbols.read_dynamic(file);
  symbols.read_table(debug);
  check_fortify(symbols, collector);
  check_compilers(file, debug, symbols, collector);
  check_compiling(within("its debug information", [&] { return dwarf::compile_units(debug); }),
                  symbols, collector);
}

void check_elf(ByteView bytes, const DebugFiles& debug_files, FindingCollector& collector) {
  const elf::File file(bytes);
  if (!file.loadable()) return;
  check_segments(file, collector);
  check_dynamic(file, collector);
  check_control_flow(file, collector);
  check_code(file, debug_files.folder, collector);
}

}  // namespace

const HardeningChecks elf_hardening{.recognises = is_linked_elf, .run = check_elf};

}  // namespace felloe::scan
