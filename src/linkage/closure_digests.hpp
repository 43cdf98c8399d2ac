// For each file of a load, a digest of it and of all shipped files that it reaches through links.
//
// A file's digest is made from those of the files that it needs, so each file and link is visited
// once. Files that need each other form a group, found by Tarjan's algorithm, and count as one.
#pragma once

#include <functional>

#include "base/hash.hpp"
#include "linkage/graph.hpp"

namespace felloe::linkage {

class ClosureDigests {
 public:
  // `content` gives the digest of one file, and is only asked about those that matter.
  ClosureDigests(const Load& load, std::function<Digest(const Object&)> content);

  // That of the content, for a file that needs no shipped one.
  Digest of(std::size_t object);

 private:
  struct Node {
    std::size_t arrival = no_object;  // its position in `open_`, while it has no digest
    std::optional<Digest> digest;
  };

  std::vector<std::size_t> needs_of(std::size_t object) const;
  std::size_t visit(std::size_t object);
  void close_group(std::size_t first);

  const Load& load_;
  std::function<Digest(const Object&)> content_;
  std::vector<Node> nodes_;
  std::vector<std::size_t> open_;  // visited, and waiting for their group to be complete
};

}  // namespace felloe::linkage
