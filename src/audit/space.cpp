#include "audit/space.hpp"

#include <algorithm>

#include "binary/gpu/code.hpp"

namespace felloe::audit {
namespace {

const char* kind_of(const elf::Section& section) {
  constexpr std::uint64_t executable = 4;
  if (gpu::is_code_section(section.name)) return "GPU code";
  if (section.name.starts_with(".debug") || section.name.starts_with(".zdebug")) {
    return "debug information";
  }
  if (section.name == ".symtab" || section.name == ".strtab") return "symbol tables";
  return (section.flags & executable) != 0 ? "machine code" : nullptr;
}

const char* kind_of(const std::string& member) {
  static const Strings python{"*.py", "*.pyi", "*.pyc", "*.pyx", "*.pxd"};
  static const Strings headers{"*.h", "*.hpp", "*.cuh", "*.hxx", "*.inl"};
  if (glob_match_any(python, member)) return "Python";
  if (glob_match_any(headers, member)) return "headers";
  return member.ends_with(".a") ? "static libraries" : "other files";
}

}  // namespace

Space measure_space(const wheel::Wheel& wheel, const Contents& contents) {
  Space space{.archive = fs::file_size(wheel.path()), .largest = wheel.members()};
  std::map<std::string, std::uint64_t> kinds;
  std::set<std::string_view> binaries;
  for (const auto& binary : contents.binaries) {
    binaries.insert(binary->member);
    std::uint64_t rest = binary->bytes.size();
    for (const elf::Section& section : binary->elf.sections()) {
      const char* kind = kind_of(section);
      if (kind == nullptr || section.type == elf::sht::nobits || section.size > rest) continue;
      kinds[kind] += section.size;
      rest -= section.size;
    }
    kinds["data in binaries"] += rest;
  }
  for (const wheel::Member& member : space.largest) {
    space.unpacked += member.size;
    if (!binaries.contains(member.name)) kinds[kind_of(member.name)] += member.size;
  }
  std::erase_if(kinds, [](const auto& kind) { return kind.second == 0; });
  space.kinds.assign(kinds.begin(), kinds.end());
  std::ranges::stable_sort(space.kinds, std::greater(),
                           [](const auto& kind) { return kind.second; });
  std::ranges::stable_sort(space.largest, std::greater(), &wheel::Member::compressed_size);
  space.largest.resize(std::min<std::size_t>(space.largest.size(), 10));
  return space;
}

}  // namespace felloe::audit
