#include "linkage/macho/relink.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "binary/macho/editor.hpp"
#include "binary/macho/signature.hpp"
#include "linkage/format.hpp"
#include "linkage/macho/checks.hpp"
#include "linkage/macho/names.hpp"
#include "linkage/macho/resolver.hpp"

namespace felloe::linkage {
namespace {

std::string folder_of(const std::string& path) {
  return path.substr(0, path.rfind('/'));
}

bool has_identity(const MachoBinary& binary) {
  return std::ranges::any_of(binary.images, [](const macho::Image& image) {
    return macho::check_signature(image) == macho::Signature::identity;
  });
}

class Relinker {
 public:
  Relinker(wheel::Wheel& wheel, const Load& load, const MacosOptions& options,
           const RepairRules& rules, Report& report)
      : wheel_(wheel), load_(load), options_(options), rules_(rules), report_(report) {}

  void run() {
    std::vector<const Object*> shipped;
    for (const Object& object : load_.objects) {
      if (object.shipped()) shipped.push_back(&object);
    }
    choose_members(shipped);
    // Signing hashes each file whole.
    std::vector<Edit> edits(shipped.size());
    std::vector<std::optional<Digest>> digests(shipped.size());
    parallel_for(shipped.size(), [&](std::size_t i) {
      const Binary& binary = *shipped[i]->binary;
      edits[i] = within(binary.name(),
                        [&] { return macho::plan_edit(binary.bytes, changes_for(*shipped[i])); });
      if (shipped[i]->source == Source::outside) digests[i] = sha256(binary.bytes);
    });
    for (std::size_t i = 0; i < shipped.size(); ++i)
      apply(*shipped[i], std::move(edits[i]), digests[i]);
  }

 private:
  void choose_members(const std::vector<const Object*>& shipped) {
    const std::string folder = dylib_folder(wheel_, options_);
    // Most Macs do not tell capital letters from small ones in file names.
    std::set<std::string> taken;
    for (const wheel::Member& member : wheel_.members()) taken.insert(to_lower(member.name));
    for (const Object* object : shipped) taken.insert(to_lower(object->binary->member));
    for (const Object* object : shipped) {
      const Binary& binary = *object->binary;
      std::string member = binary.member;
      if (member.empty()) {
        member = folder + "/" + binary.file_name();
        if (!taken.insert(to_lower(member)).second)
          member = fmt::format("{}/{}/{}", folder, sha256(binary.bytes).hex().substr(0, 8),
                               binary.file_name());
      }
      members_[object] = member;
    }
  }

  std::string place_of(const Object& object) const {
    const std::string& installed = macho_of(object).installed;
    return installed.empty() ? installed_path(wheel_.location(members_.at(&object))) : installed;
  }

  std::string path_between(const Object& user, const std::string& place) const {
    const std::string from = place_of(user);
    if (from.starts_with(installed_site) != place.starts_with(installed_site)) {
      throw Error(fmt::format("no fixed path leads from it to {}, as only one of them is installed "
                              "in site-packages",
                              base_name(place)),
                  "move it into the package, or link it statically");
    }
    return from_loader(folder_of(from), place);
  }

  void point_at_library(const Object& object, const Link& link, macho::Changes& changes) const {
    const Object* library = load_.target(link);
    if (library == nullptr || library->source == Source::site) return;
    const bool is_own = object.source == Source::wheel;
    // A library's inherited search path is another one when Python loads it alone.
    if (is_own && link.source != Source::outside && is_reachable(link) &&
        (link.via != Via::inherited || !rules_.may_edit))
      return;
    if (link.source != Source::distribution) {
      changes.renamed_libraries[link.name] = path_between(object, place_of(*library));
      return;
    }
    // By this name dyld also finds it once its own package has loaded it from another folder.
    changes.renamed_libraries[link.name] =
        fmt::format("{}/{}", any_rpath, library->binary->file_name());
    changes.added_rpaths.push_back(path_between(object, folder_of(place_of(*library))));
  }

  macho::Changes changes_for(const Object& object) const {
    const MachoBinary& binary = macho_of(object);
    macho::Changes changes{.identifier = binary.file_name()};
    for (const Link& link : object.links) point_at_library(object, link, changes);
    // No path leads to this name, so no other wheel's library can be taken for this one.
    if (object.source == Source::outside && binary.member.empty())
      changes.install_name = "/DLC/" + members_.at(&object);
    const bool uses_site = std::ranges::count(object.links, Source::site, &Link::source) != 0;
    if (options_.keep_rpaths || uses_site || !rules_.may_edit) return changes;
    for (const std::string& entry : binary.search_path()) {
      if (!entry.starts_with('@') && !is_system_dylib(entry))
        changes.removed_rpaths.push_back(entry);
    }
    return changes;
  }

  void apply(const Object& object, Edit edit, const std::optional<Digest>& digest) {
    const MachoBinary& binary = macho_of(object);
    if (!edit.empty() && !rules_.may_edit) fail("{} would have to be edited", binary.name());
    if (!edit.empty() && has_identity(binary)) {
      report_.warnings.push_back(
          fmt::format("{} is edited, so an ad hoc signature replaces its maker's", binary.name()));
    }
    if (object.source == Source::wheel) {
      if (!edit.empty()) wheel_.patch(binary.member, std::move(edit));
      return;
    }
    const std::string& member = members_.at(&object);
    wheel_.add_file(member, binary.prepared, std::move(edit), 0755, digest);
    report_.supplied.push_back(
        {binary.member.empty() ? Supplied::Way::bundled : Supplied::Way::included,
         binary.file_name(), binary.name(), member, binary.bytes.size()});
  }

  wheel::Wheel& wheel_;
  const Load& load_;
  const MacosOptions& options_;
  const RepairRules& rules_;
  Report& report_;
  std::map<const Object*, std::string> members_;
};

}  // namespace

std::string dylib_folder(const wheel::Wheel& wheel, const MacosOptions& options) {
  const std::string& name = wheel.name().distribution;
  std::set<std::string> packages;
  for (const wheel::Member& member : wheel.members()) {
    const Strings parts = split(member.name, "/");
    if (parts.size() == 2 && parts[1] == "__init__.py") packages.insert(parts[0]);
  }
  if (packages.empty()) return name + options.folder;
  return (packages.contains(name) ? name : *packages.begin()) + "/" + options.folder;
}

void relink_macho(wheel::Wheel& wheel, const Load& load, const MacosOptions& options,
                  const RepairRules& rules, Report& report) {
  Relinker(wheel, load, options, rules, report).run();
}

}  // namespace felloe::linkage
