#include "binary/elf/verify.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "binary/elf/notes.hpp"
#include "binary/elf/symbols.hpp"

namespace felloe::elf {
namespace {

std::vector<Segment> loads_of(const File& file) {
  std::vector<Segment> loads = file.segments();
  std::erase_if(loads, [](const Segment& segment) { return segment.type != pt::load; });
  return loads;
}

void verify_loads(const File& before, const File& after) {
  std::vector<Segment> loads = loads_of(after);
  const std::vector<Segment> old = loads_of(before);
  if (loads.size() == old.size() + 1) {
    const Segment added = loads.back();
    loads.pop_back();
    if ((added.address - added.offset) % added.align != 0) fail("the new segment is misaligned");
    for (const Segment& load : loads) {
      if (round_up(load.address + load.memory_size, added.align) > added.address) {
        fail("the new segment shares a page with another");
      }
    }
  }
  if (loads != old) fail("a loaded segment changed");
}

// The kernel and tools go by offset and the loader by address; both must find the same bytes.
void verify_moved_segments(const File& before, const File& after) {
  for (const Segment& segment : after.segments()) {
    if (segment.file_size == 0 || std::ranges::count(before.segments(), segment) != 0) continue;
    if (after.offset_of(segment.address, segment.file_size) != segment.offset) {
      fail("the offset and address of a moved segment disagree");
    }
    if (segment.type == pt::phdr && segment.offset != after.header().segments_offset) {
      fail("PT_PHDR does not describe the program headers");
    }
  }
}

void verify_symbols(const File& before, const File& after) {
  const Strings& needed = after.linking().needed;
  const auto is_still_asked = [&](const Symbol& old) {
    return has(needed, old.version_file) &&
           std::ranges::any_of(after.linking().version_needs, [&](const VersionNeed& need) {
             return std::ranges::count(need.versions, old.version, &NeededVersion::name) != 0;
           });
  };
  const auto same = [&](const Symbol& old, const Symbol& now) {
    const bool unversioned =
        now.version.empty() && !old.version_file.empty() && !is_still_asked(old);
    return old.name == now.name && old.value == now.value && old.size == now.size &&
           old.defined == now.defined && (old.version == now.version || unversioned);
  };
  if (!std::ranges::equal(dynamic_symbols(before), dynamic_symbols(after), same)) {
    fail("its symbols changed");
  }
}

void verify_code_untouched(const File& before, const Edit& edit) {
  constexpr std::uint64_t executable = 4;
  for (const Section& code : before.sections()) {
    if ((code.flags & executable) == 0 || code.type != sht::progbits || code.size == 0) continue;
    for (const Patch& patch : edit.patches) {
      if (patch.offset < code.offset + code.size &&
          code.offset < patch.offset + patch.bytes.size()) {
        fail("a patch falls in {}", code.name);
      }
    }
  }
}

}  // namespace

void verify_edit(const File& before, const File& after, const Edit& edit, const Linking& wanted) {
  if (!after.loadable() || after.linking() != wanted) fail("it does not ask for what was planned");
  verify_loads(before, after);
  verify_moved_segments(before, after);
  verify_symbols(before, after);
  verify_code_untouched(before, edit);
  if (build_id(before) != build_id(after) || x86_level(before) != x86_level(after)) {
    fail("its notes changed");
  }
  if (after.sections().size() < before.sections().size()) fail("its section headers are broken");
}

}  // namespace felloe::elf
