#include "linkage/graph.hpp"

#include <algorithm>
#include <set>

namespace felloe::linkage {

bool Object::has_replacement_for(const std::string& version) const {
  return std::ranges::any_of(links, [&](const Link& link) {
    return link.replaced_versions && has(*link.replaced_versions, version);
  });
}

const Object* Load::target(const Link& link) const {
  return link.object == no_object ? nullptr : &objects[link.object];
}

Strings Load::chain(const Object& object) const {
  Strings steps{object.binary->name_in_chain(object.found_at)};
  for (std::size_t above = object.parent; above != no_object; above = objects[above].parent) {
    steps.push_back(objects[above].binary->name_in_chain(objects[above].found_at));
  }
  std::ranges::reverse(steps);
  return steps;
}

void Graph::for_each_shipped(const std::function<void(const Load&, const Object&)>& visit) const {
  std::set<const Binary*> seen;
  for (const Load& load : loads) {
    for (const Object& object : load.objects) {
      if (object.shipped() && seen.insert(object.binary).second) visit(load, object);
    }
  }
}

std::vector<const Binary*> Graph::shipped() const {
  std::vector<const Binary*> binaries;
  for_each_shipped([&](const Load&, const Object& object) { binaries.push_back(object.binary); });
  return binaries;
}

}  // namespace felloe::linkage
