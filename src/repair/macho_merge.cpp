#include "repair/macho_merge.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "binary/macho/file.hpp"
#include "linkage/finding.hpp"
#include "linkage/macho/format.hpp"
#include "linkage/macho/tags.hpp"

namespace felloe::repair {
namespace {

Target target_of(const wheel::Wheel& wheel) {
  const Strings& tags = wheel.name().platform_tags;
  const auto target = tags.size() == 1 ? Target::from_tag(tags[0]) : std::nullopt;
  if (!target || &linkage::format_for(target->os) != &linkage::macho_format() ||
      target->is_universal)
    fail("{} is not a macOS wheel for one processor", wheel.path().filename());
  return *target;
}

void require_one_release(const wheel::Wheel& wheel, const wheel::Wheel& other) {
  wheel::WheelName name = other.name();
  name.platform_tags = wheel.name().platform_tags;
  if (name.file_name() != wheel.name().file_name()) {
    fail("{} and {} differ in more than their platforms", wheel.path().filename(),
         other.path().filename());
  }
}

// What a member has for the processor of its wheel. Nothing where it is no binary for that one.
std::optional<macho::Slice> slice_of(ByteView bytes, Arch arch) {
  const macho::Slice whole = macho::slice_for(arch, bytes);
  if (bytes.text().starts_with("!<arch>\n")) return whole;
  if (!macho::has_magic(bytes)) return std::nullopt;
  for (macho::Slice slice : macho::slices_of(bytes)) {
    slice.offset = 0;
    if (slice.cpu == whole.cpu) return slice;
  }
  return std::nullopt;
}

Target universal_target(const Target& one, const Target& other) {
  if (one.arch == other.arch) fail("both wheels are for {}", one.arch_name());
  Target arm = one.arch == Arch::aarch64 ? one : other;
  Series oldest = (one.arch == Arch::aarch64 ? other : one).oldest.value_or(Series{});
  // Every Mac with Apple silicon has macOS 11, so only a later version says anything.
  if (arm.oldest > Series{11, 0}) oldest = std::max(oldest, arm.oldest.value_or(oldest));
  arm.is_universal = true;
  return linkage::tagged_for(arm, oldest);
}

}  // namespace

Strings merge_into_universal(wheel::Wheel& wheel, const wheel::Wheel& other,
                             const Strings& take_first) {
  const Target own = target_of(wheel);
  const Target theirs = target_of(other);
  require_one_release(wheel, other);
  const Target universal = universal_target(own, theirs);
  Strings differing;
  Strings warnings;
  for (const wheel::Member& member : other.members()) {
    const std::string& name = member.name;
    if (!wheel.find(name)) {
      wheel.add(name, other.content(name), member.mode);
      continue;
    }
    if (wheel.digest(name) == other.digest(name) || name == wheel.dist_info() + "/WHEEL") continue;
    const auto first = within(name, [&] { return slice_of(wheel.content(name), own.arch); });
    const auto second = within(name, [&] { return slice_of(other.content(name), theirs.arch); });
    if (first && second) {
      std::vector<macho::Slice> slices{*first, *second};
      std::ranges::sort(slices, {}, &macho::Slice::cpu);
      wheel.replace(name, macho::join_slices(slices));
    } else if (name.starts_with(wheel.dist_info() + "/sboms/")) {
      warnings.push_back(
          fmt::format("{} describes the libraries for {} alone", name, own.arch_name()));
    } else if (!glob_match_any(take_first, name)) {
      differing.push_back(name);
    }
  }
  if (!differing.empty()) {
    linkage::refuse(
        "these members differ between the two wheels, and are no binaries", differing,
        "make them the same, or name those where the first wheel's will do with --take-first");
  }
  wheel.set_platform_tags({universal.tag()});
  return warnings;
}

}  // namespace felloe::repair
