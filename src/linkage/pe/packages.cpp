#include "linkage/pe/packages.hpp"

#include <algorithm>
#include <set>

#include "linkage/format.hpp"

namespace felloe::linkage {
namespace {

// Such a file is shared between distributions, and whichever is installed last replaces it.
bool declares_namespace(std::string_view code) {
  const Strings lines = split_lines(code);
  const auto statements = std::ranges::count_if(lines, [](const std::string& line) {
    return !trim(line).empty() && !trim(line).starts_with('#');
  });
  return statements <= 8 && (contains(code, "extend_path") || contains(code, "declare_namespace"));
}

}  // namespace

std::string loader_file_of(const std::string& member) {
  return member.substr(0, member.find('.', member.size() - base_name(member).size())) + ".py";
}

Packages::Packages(const wheel::Wheel& wheel, const Strings& namespaces) : wheel_(wheel) {
  std::set<std::string> unusable{""};
  for (const std::string& name : namespaces) {
    for (std::string path = replace_all(name, ".", "/"); !path.empty(); path = folder_of(path)) {
      unusable.insert(path);
    }
  }
  for (const wheel::Member& member : wheel.members()) {
    const std::string_view name = base_name(member.name);
    if (!name.starts_with("__init__.")) continue;
    const wheel::Location place = wheel.location(member.name);
    if (!place.in_site_packages()) continue;
    // A compiled __init__ is imported in place of the Python one.
    if (name.ends_with(".pyd")) unusable.insert(folder_of(place.path));
    if (name == "__init__.py") inits_[folder_of(place.path)] = member.name;
  }
  for (auto entry = inits_.begin(); entry != inits_.end();) {
    const bool inner = init_above(entry->first).has_value();
    const bool useless = inner || unusable.contains(entry->first) ||
                         declares_namespace(wheel.content(entry->second).text());
    entry = useless ? inits_.erase(entry) : std::next(entry);
  }
}

std::optional<std::string> Packages::init_above(const std::string& installed) const {
  for (std::string path = folder_of(installed); !path.empty(); path = folder_of(path)) {
    if (const auto found = inits_.find(path); found != inits_.end()) return found->second;
  }
  return std::nullopt;
}

std::optional<std::string> Packages::hook_of(const PeBinary& binary) const {
  if (binary.member.ends_with(loaded_module_suffix) && wheel_.find(loader_file_of(binary.member))) {
    return loader_file_of(binary.member);
  }
  return init_above(binary.installed);
}

Strings Packages::inits() const {
  Strings members;
  for (const auto& [folder, member] : inits_) members.push_back(member);
  return members;
}

bool Packages::reaches(const std::string& init, const Object& object, const Load& load) const {
  const PeBinary& wanted = pe_of(object);
  return std::ranges::any_of(load.objects, [&](const Object& candidate) {
    const PeBinary& other = pe_of(candidate);
    const bool copy = candidate.source == Source::wheel &&
                      other.file_name() == wanted.file_name() &&
                      other.bytes.text() == wanted.bytes.text();
    return (&other == &wanted || copy) && !other.installed.empty() &&
           adds_folder(init, other.folder(), true);
  });
}

bool Packages::adds_folder(const std::string& init, const std::string& folder,
                           bool by_felloe) const {
  if (!wheel_.find(init)) return false;
  std::string code(wheel_.content(init).text());
  const std::size_t begin = code.find("# felloe: begin finding DLLs");
  if (begin != code.npos && !by_felloe)
    code.erase(begin, code.find("# felloe: end", begin) - begin);
  if (!contains(code, "add_dll_directory")) return false;
  // A bare "bin" or "lib" would say too little of a folder in another package.
  const bool inside = init_above(folder + "/") == init;
  const std::string name(inside ? base_name(folder) : folder);
  return contains(code, '"' + name + '"') || contains(code, '\'' + name + '\'') ||
         contains(code, '"' + folder + '"');
}

}  // namespace felloe::linkage
