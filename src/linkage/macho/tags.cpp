#include "linkage/macho/tags.hpp"

#include "linkage/macho/binary.hpp"

namespace felloe::linkage {
namespace {

constexpr Series first_for_arm64{11, 0};
// No Python that pip supports runs on an earlier one.
constexpr Series first_for_intel{10, 9};

}  // namespace

MacosNeed macos_needed_by(const Load& load, const Target& target) {
  const bool has_intel = target.is_universal || target.arch == Arch::x86_64;
  MacosNeed need{has_intel ? first_for_intel : first_for_arm64};
  for (const Object& object : load.objects) {
    if (!object.shipped()) continue;
    for (const Arch arch : target.architectures()) {
      const macho::Image* image = macho_of(object).image_for(arch);
      const Series stated = image == nullptr ? Series{} : image->minimum_macos().value_or(Series{});
      if (arch == Arch::aarch64 && stated <= first_for_arm64) continue;
      if (stated > need.version) need = {stated, load.describe(object)};
    }
  }
  return need;
}

Target tagged_for(Target target, Series version) {
  if (target.arch == Arch::aarch64 && !target.is_universal)
    version = std::max(version, first_for_arm64);
  if (version >= first_for_arm64) version.minor = 0;
  target.oldest = version;
  return target;
}

}  // namespace felloe::linkage
