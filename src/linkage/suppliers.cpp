#include "linkage/suppliers.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "base/system.hpp"
#include "linkage/format.hpp"

namespace felloe::linkage {
namespace {

using wheel::Requirement;

Variables marker_values(const Target& target) {
  return format_for(target.os).marker_values(target);
}

// A line that no installer would accept asks for nothing.
std::vector<Requirement> applying(const Strings& lines, const Variables& values) {
  std::vector<Requirement> requirements;
  for (const std::string& line : lines) {
    auto requirement = Requirement::try_parse(line);
    if (!requirement || !requirement->may_apply(values)) continue;
    requirement->name = wheel::normalize_name(requirement->name);
    requirements.push_back(std::move(*requirement));
  }
  return requirements;
}

class Walker {
 public:
  explicit Walker(const SupplierSearch& search)
      : search_(search),
        machine_(format_for(search.target.os).machine_name(search.target)),
        folders_(search.folders) {}

  Suppliers walk(const wheel::Wheel& wheel) {
    for (const std::string& source : search_.named) {
      const fs::path path = find_distribution(source, search_.folders, machine_);
      result_.found.push_back({Distribution(path), true});
      folders_.insert(folders_.begin(), fs::absolute(path).parent_path());
    }
    own_name_ = wheel::normalize_name(wheel.name().distribution);
    const Strings lines = wheel.metadata().get_all("Requires-Dist");
    for (const Requirement& requirement : applying(lines, marker_values(search_.target))) {
      if (requirement.is_unconditional() || result_.find(requirement.name) != nullptr)
        waiting_.push_back({requirement, requirement.name, search_.follows_all_requirements});
    }
    // The walk is breadth first, so a direct requirement is never credited to another one.
    for (; !waiting_.empty(); waiting_.pop_front()) visit(waiting_.front());
    std::erase_if(result_.found, [&](const Supplier& supplier) {
      return !supplier.is_named && !wanted_.contains(supplier.distribution.name());
    });
    return std::move(result_);
  }

 private:
  struct Step {
    Requirement requirement;
    std::string through;
    bool is_wanted = false;  // or else it is only followed to see if it leads to a named one
  };

  Supplier* open(const Requirement& requirement) {
    for (Supplier& supplier : result_.found) {
      if (supplier.distribution.name() == requirement.name) return &supplier;
    }
    const fs::path path = look_for_distribution(requirement.name, folders_, machine_);
    if (path.empty()) return nullptr;
    Distribution distribution(path);
    if (!search_.takes_any_version && !requirement.allows(distribution.version())) return nullptr;
    return &result_.found.emplace_back(Supplier{std::move(distribution)});
  }

  void visit(const Step& step) {
    const std::string& name = step.requirement.name;
    if (name == own_name_) return;
    Supplier* supplier = open(step.requirement);
    if (supplier == nullptr) {
      if (step.is_wanted && !has(result_.unseen, name)) result_.unseen.push_back(name);
      return;
    }
    if (supplier->through.empty()) supplier->through = step.through;
    const bool is_wanted = step.is_wanted || supplier->is_named;
    if (is_wanted) wanted_.insert(name);

    Strings extras = step.requirement.extras;
    extras.emplace_back();
    Variables values = marker_values(search_.target);
    for (const std::string& extra : extras) {
      if (!followed_.emplace(name, extra, is_wanted).second) continue;
      values["extra"] = extra;
      for (const Requirement& next : applying(supplier->distribution.requirements(), values))
        waiting_.push_back({next, step.through, is_wanted});
    }
  }

  const SupplierSearch& search_;
  std::string machine_, own_name_;
  std::vector<fs::path> folders_;
  std::deque<Step> waiting_;
  std::set<std::tuple<std::string, std::string, bool>> followed_;
  std::set<std::string> wanted_;
  Suppliers result_;
};

}  // namespace

const Supplier* Suppliers::find(const std::string& name) const {
  for (const Supplier& supplier : found) {
    if (supplier.distribution.name() == name) return &supplier;
  }
  return nullptr;
}

Suppliers find_suppliers(const wheel::Wheel& wheel, const SupplierSearch& search) {
  return Walker(search).walk(wheel);
}

std::vector<Requirement> requirements_on(const wheel::Wheel& wheel, const Target& target,
                                         const std::string& name) {
  auto requirements = applying(wheel.metadata().get_all("Requires-Dist"), marker_values(target));
  std::erase_if(requirements, [&](const Requirement& each) { return each.name != name; });
  return requirements;
}

}  // namespace felloe::linkage
