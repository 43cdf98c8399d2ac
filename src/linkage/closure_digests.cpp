#include "linkage/closure_digests.hpp"

#include <algorithm>

namespace felloe::linkage {

ClosureDigests::ClosureDigests(const Load& load, std::function<Digest(const Object&)> content)
    : load_(load), content_(std::move(content)), nodes_(load.objects.size()) {}

Digest ClosureDigests::of(std::size_t object) {
  if (!nodes_[object].digest) visit(object);
  return nodes_[object].digest.value();
}

std::vector<std::size_t> ClosureDigests::needs_of(std::size_t object) const {
  std::vector<std::size_t> needs;
  for (const Link& link : load_.objects[object].links) {
    if (link.object != no_object &&
        (link.source == Source::outside || link.source == Source::wheel))
      needs.push_back(link.object);
  }
  return needs;
}

// Returns the earliest position in `open_` that the object leads back to.
std::size_t ClosureDigests::visit(std::size_t object) {
  const std::size_t arrival = open_.size();
  nodes_[object].arrival = arrival;
  open_.push_back(object);
  std::size_t earliest = arrival;
  for (const std::size_t needed : needs_of(object)) {
    const Node& node = nodes_[needed];
    if (node.digest) continue;
    earliest = std::min(earliest, node.arrival == no_object ? visit(needed) : node.arrival);
  }
  if (earliest == arrival) close_group(arrival);
  return earliest;
}

void ClosureDigests::close_group(std::size_t first) {
  // For each member, a digest of its content and of what it needs outside the group.
  std::vector<std::pair<Digest, std::size_t>> members;
  for (std::size_t position = first; position < open_.size(); ++position) {
    const std::size_t object = open_[position];
    const Digest content = content_(load_.objects[object]);
    Sha256 hash;
    hash.update(content.view());
    bool needs_others = false;
    for (const std::size_t needed : needs_of(object)) {
      if (const auto& digest = nodes_[needed].digest) {
        hash.update(digest->view());
        needs_others = true;
      }
    }
    members.emplace_back(needs_others ? hash.finish() : content, object);
  }
  open_.resize(first);

  // The order is that of the digests, so it does not matter where the group was entered.
  std::ranges::sort(members);
  Sha256 group;
  for (const auto& [digest, object] : members) group.update(digest.view());
  for (const auto& [digest, object] : members) {
    nodes_[object].digest =
        members.size() == 1 ? digest : Sha256(group).update(digest.view()).finish();
  }
}

}  // namespace felloe::linkage
