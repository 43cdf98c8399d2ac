#include <algorithm>

#include "base/error.hpp"
#include "base/file.hpp"
#include "binary/pdb/file.hpp"
#include "binary/pe/signature.hpp"
#include "scan/hardening.hpp"

namespace felloe::scan {
namespace {

namespace flag {
constexpr std::uint16_t high_entropy = 0x20, dynamic_base = 0x40, nx = 0x100, no_seh = 0x400,
                        guard = 0x4000;
constexpr std::uint16_t relocations_stripped = 1, large_addresses = 0x20;  // of the COFF header
}  // namespace flag

constexpr std::uint16_t machine_x86 = 0x14c, machine_arm64 = 0xaa64;

bool has_flag(const pe::File& file, std::uint16_t flag) {
  return (file.header().dll_characteristics & flag) != 0;
}

void check_addresses(const pe::File& file, FindingCollector& collector) {
  const pe::Header& header = file.header();
  if (header.wide && header.image_base >> 32 == 0) {
    collector.add("BA2001", fmt::format("its base address is {:#x}", header.image_base));
  }
  if (!has_flag(file, flag::dynamic_base)) {
    collector.add("BA2009", "it is not marked DYNAMICBASE");
  } else if ((header.characteristics & flag::relocations_stripped) != 0) {
    collector.add("BA2009", "its relocations are stripped, so it cannot be moved");
  }
  const bool large = (header.characteristics & flag::large_addresses) != 0;
  if (header.wide && (!large || !has_flag(file, flag::high_entropy))) {
    Finding& finding = collector.add(
        "BA2015", large ? "it is not marked HIGHENTROPYVA" : "it is not LARGEADDRESSAWARE");
    // For a DLL, the setting of the program that loads it applies.
    if (file.is_library()) finding.level = Level::note;
  }
  if (!has_flag(file, flag::nx)) collector.add("BA2016", "it is not marked NXCOMPAT");
}

void check_sections(const pe::File& file, FindingCollector& collector) {
  const auto has_all = [](const pe::Section& section, std::uint32_t flags) {
    return (section.flags & flags) == flags;
  };
  for (const pe::Table table : {pe::Table::imports, pe::Table::import_addresses}) {
    const pe::Section* section = file.section_at(file.table(table).address);
    if (section == nullptr || !has_all(*section, pe::scn::execute)) continue;
    collector.add("BA2010",
                  fmt::format("its imports are in {}, which is executable", section->name));
    break;
  }
  for (const pe::Section& section : file.sections()) {
    if (has_all(section, pe::scn::write | pe::scn::shared)) {
      collector.add("BA2019", section.name + " is writable and shared", section.name);
    }
    if (has_all(section, pe::scn::write | pe::scn::execute)) {
      collector.add("BA2021", section.name + " is writable and executable", section.name);
    }
  }
  if (file.header().section_alignment < 0x1000) {
    collector.add("BA2021", "its sections share pages, so all are writable and executable");
  }
}

// The loader gives a cookie a random value only if it finds the default value there.
bool has_usual_cookie(const pe::File& file, std::uint64_t cookie) {
  const std::uint64_t address = cookie - file.header().image_base;
  const pe::Section* section = file.section_at(address);
  if (section == nullptr || address - section->address >= section->file_size) return false;
  if (file.header().wide) return file.at(address).read<std::uint64_t>(0) == 0x2b992ddfa232;
  const auto value = file.at(address).read<std::uint32_t>(0);
  return value == 0xbb40e64e || value == 0xbb40;
}

void check_control_flow(const pe::File& file, FindingCollector& collector) {
  constexpr std::uint32_t instrumented = 0x100, has_table = 0x400, shadow_stack = 1;
  const pe::LoadConfig config = pe::load_config(file).value_or(pe::LoadConfig());
  // GNU ld, which calls itself 2.x, has neither of the two.
  const Level level = file.header().linker.major >= 14 ? Level::warning : Level::note;
  if (!has_flag(file, flag::guard) || (~config.guard_flags & (instrumented | has_table)) != 0) {
    collector.add("BA2008", "it has no Control Flow Guard").level = level;
  }
  if (file.header().machine != machine_arm64 &&
      (pe::extended_characteristics(file) & shadow_stack) == 0) {
    collector.add("BA2025", "it is not marked CETCOMPAT").level = level;
  }
  if (config.security_cookie != 0 && !has_usual_cookie(file, config.security_cookie)) {
    collector.add("BA2012", "its stack cookie does not have the value that the loader replaces");
  }
  if (file.header().machine == machine_x86 && !has_flag(file, flag::no_seh) &&
      (config.handler_table == 0 || config.handler_count == 0)) {
    collector.add("BA2018", "it has no table of safe exception handlers");
  }
}

void check_signature(const pe::File& file, FindingCollector& collector) {
  const auto signature = pe::read_signature(file);
  if (signature && !signature->intact()) {
    collector.add("BA2022", "its signature is broken: " + signature->fault, "broken");
  } else if (signature && !signature->weaknesses.empty()) {
    collector.add("BA2022", "its signature uses " + join(signature->weaknesses, " and ")).level =
        Level::warning;
  }
}

template <typename Test>
std::string name_modules(const std::vector<pdb::Module>& modules, Test test) {
  const auto count = std::ranges::count_if(modules, test);
  if (count == 0) return {};
  const std::string& path = std::ranges::find_if(modules, test)->name;
  const std::string first = path.substr(path.find_last_of("/\\") + 1);
  return count == 1 ? first + " was"
                    : fmt::format("{} and {} were", first, count_of(count - 1, "other file"));
}

void check_modules(const std::vector<pdb::Module>& modules, FindingCollector& collector) {
  const auto microsoft = [](const pdb::Module& module) {
    return module.compiler.starts_with("Microsoft");
  };
  const auto old = [&](const pdb::Module& module) {
    return microsoft(module) && module.version[0] < 19;
  };
  // Only Microsoft's compiler marks the module; Clang records its flags.
  const auto unchecked = [&](const pdb::Module& module) {
    return !module.stack_checks &&
           (microsoft(module) ||
            (!module.command_line.empty() && !contains(module.command_line, "-stack-protector")));
  };
  if (const std::string names = name_modules(modules, old); !names.empty()) {
    const auto& version = std::ranges::find_if(modules, old)->version;
    collector.add("BA2006", fmt::format("{} compiled by Visual C++ {}.{}.{}", names, version[0],
                                        version[1], version[2]));
  }
  if (const std::string names = name_modules(modules, unchecked); !names.empty()) {
    collector.add("BA2011", names + " compiled without /GS");
  }
}

void check_pdb(const pe::File& file, const DebugFiles& debug_files, FindingCollector& collector) {
  const auto view = pe::code_view(file);
  const auto check_if_matching = [&](ByteView bytes) {
    if (!pdb::has_magic(bytes)) return false;
    return within("its PDB", [&] {
      const pdb::File pdb(bytes);
      if (pdb.id() == view->id) check_modules(pdb.modules(), collector);
      return pdb.id() == view->id;
    });
  };
  if (view) {
    const std::string name = view->file_name();
    const fs::path& symbols = debug_files.folder;
    for (const fs::path& path : {symbols / name / view->id.key() / name, symbols / name}) {
      if (!symbols.empty() && fs::is_regular_file(path) &&
          check_if_matching(MappedFile(path).view()))
        return;
    }
    if (debug_files.find_in_wheel(name, check_if_matching)) return;
  }
  collector.add("FE1005", view ? "its PDB was not given" : "it was linked without a PDB");
}

void check_pe(ByteView bytes, const DebugFiles& debug_files, FindingCollector& collector) {
  if (!pe::is_image(bytes)) return;
  const pe::File file(bytes);
  check_signature(file, collector);
  const bool has_code = std::ranges::any_of(file.sections(), [](const pe::Section& section) {
    return (section.flags & pe::scn::execute) != 0;
  });
  if (!has_code || file.is_pure_managed()) return;
  check_addresses(file, collector);
  check_sections(file, collector);
  check_control_flow(file, collector);
  check_pdb(file, debug_files, collector);
}

}  // namespace

const HardeningChecks pe_hardening{.recognises = pe::has_magic, .run = check_pe};

}  // namespace felloe::scan
