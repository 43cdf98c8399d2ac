#include "audit/expected_libraries.hpp"

#include "base/data_file.hpp"

namespace felloe::audit {

ExpectedLibraries::ExpectedLibraries(const wheel::Wheel& wheel, const Target& target,
                                     const linkage::Suppliers& suppliers)
    : format_(linkage::format_for(target.os)),
      unseen_(suppliers.unseen),
      recorded_(linkage::read_linked_wheels(wheel)) {
  // The requirements may have been edited since the repair.
  std::erase_if(recorded_, [&](const linkage::LinkedWheel& linked) {
    const bool is_required = !linkage::requirements_on(wheel, target, linked.through).empty();
    const bool can_be_checked =
        suppliers.find(linked.distribution) != nullptr ||
        (suppliers.find(linked.through) != nullptr && suppliers.unseen.empty());
    return !is_required || can_be_checked;
  });
}

std::string ExpectedLibraries::by_record(const std::string& library) const {
  for (const linkage::LinkedWheel& linked : recorded_) {
    if (format_.name_matches(linked.libraries, library)) return linked.distribution;
  }
  return {};
}

std::string ExpectedLibraries::by_library_name(const std::string& library) const {
  static const Json file = read_data_file("wheel_libraries.toml");
  for (const Json& row : file.at("suppliers")) {
    if (!format_.name_matches(split_words(row.at("libraries").text()), library)) continue;
    for (const std::string& pattern : split_words(row.at("requirements").text())) {
      for (const std::string& name : unseen_) {
        if (glob_match(pattern, name)) return name;
      }
    }
  }
  return {};
}

// A search path that leads out of the binary's own package, into a folder named like a requirement.
std::string ExpectedLibraries::by_search_path(const linkage::Binary& user) const {
  const fs::path root = "/site";
  const std::string own = split(user.member, "/").at(0);
  for (const fs::path& folder : format_.own_search_folders({.search_path = user.search_path()},
                                                           (root / user.member).parent_path())) {
    const fs::path inside = folder.lexically_normal().lexically_relative(root);
    const std::string top = split(inside.generic_string() + "/", "/").at(0);
    if (top == own) continue;
    const std::string package = wheel::normalize_name(top);
    for (const std::string& name : unseen_) {
      if (name == package || name.starts_with(package + "-")) return name;
    }
  }
  return {};
}

std::string ExpectedLibraries::supplier_of(const linkage::Binary& user, const std::string& library,
                                           bool is_on_machine) const {
  std::string supplier = by_record(library);
  if (supplier.empty() && !unseen_.empty()) supplier = by_library_name(library);
  // A search path does not say which library it is for, so it only excuses one that is nowhere.
  if (supplier.empty() && !is_on_machine) supplier = by_search_path(user);
  return supplier;
}

}  // namespace felloe::audit
