#include "publish/destination.hpp"

#include "base/error.hpp"

namespace felloe::publish {

bool Destination::plan(const HashedFile& wheel) {
  for (const Planned& other : planned_) {
    if (other.file.name() != wheel.name()) continue;
    if (other.file.sha256 == wheel.sha256) return other.present;
    throw Error(fmt::format("{} and {} differ, and would have one name in {}", other.file.path,
                            wheel.path, place_),
                "give each variant its own index or local version");
  }
  planned_.push_back({wheel, is_published(wheel)});
  if (!planned_.back().present) check_is_open_to(wheel);
  return planned_.back().present;
}

bool Destination::is_published(const HashedFile& wheel) {
  const auto hash = published_hash(wheel);
  if (hash && *hash != wheel.sha256) {
    throw Error(fmt::format("{} already has {}, with other bytes", place_, wheel.name()),
                "a published file is never replaced: give the wheel a new version or build tag");
  }
  return hash.has_value();
}

}  // namespace felloe::publish
