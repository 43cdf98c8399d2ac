#include "audit/space.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace felloe::audit {
namespace {

using linkage::Section;

const char* label_of(Section::Kind kind) {
  switch (kind) {
    case Section::Kind::machine_code:
      return "machine code";
    case Section::Kind::gpu_code:
      return "GPU code";
    case Section::Kind::debug_information:
      return "debug information";
    case Section::Kind::symbol_table:
      return "symbol tables";
    case Section::Kind::data:
      break;
  }
  return "data in binaries";
}

const char* kind_of(const std::string& member) {
  static const Strings python{"*.py", "*.pyi", "*.pyc", "*.pyx", "*.pxd"};
  static const Strings headers{"*.h", "*.hpp", "*.cuh", "*.hxx", "*.inl"};
  if (glob_match_any(python, member)) return "Python";
  if (glob_match_any(headers, member)) return "headers";
  return member.ends_with(".a") ? "static libraries" : "other files";
}

}  // namespace

Space measure_space(const wheel::Wheel& wheel,
                    const std::vector<const linkage::Binary*>& binaries) {
  Space space{.archive = fs::file_size(wheel.path()), .largest = wheel.members()};
  std::map<std::string, std::uint64_t> kinds;
  std::set<std::string_view> measured;
  for (const linkage::Binary* binary : binaries) {
    measured.insert(binary->member);
    std::uint64_t rest = binary->bytes.size();
    for (const Section& section : binary->sections()) {
      if (section.kind == Section::Kind::data || section.padded_size > rest) continue;
      kinds[label_of(section.kind)] += section.padded_size;
      rest -= section.padded_size;
    }
    kinds[label_of(Section::Kind::data)] += rest;
  }
  for (const wheel::Member& member : space.largest) {
    space.unpacked += member.size;
    if (!measured.contains(member.name)) kinds[kind_of(member.name)] += member.size;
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
