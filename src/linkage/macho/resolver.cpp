#include "linkage/macho/resolver.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "linkage/macho/format.hpp"
#include "linkage/macho/names.hpp"
#include "linkage/paths.hpp"
#include "wheel/module_names.hpp"
#include "wheel/wheel.hpp"

namespace felloe::linkage {
namespace {

bool is_inside_any(const fs::path& file, const std::vector<fs::path>& folders) {
  return std::ranges::any_of(folders, [&](const fs::path& folder) {
    return is_inside(file, folder) || is_inside(file, fs::weakly_canonical(folder));
  });
}

std::vector<fs::path> library_path_of(const OpenOptions& options) {
  std::vector<fs::path> folders = options.macos.library_path;
  const std::vector<fs::path>& more = options.search.library_path;
  folders.insert(folders.end(), more.begin(), more.end());
  return folders;
}

// Swift's runtime is part of macOS, and is asked for through the search path.
bool is_swift_runtime(const fs::path& path) {
  return path.generic_string().starts_with("/usr/lib/swift/libswift");
}

}  // namespace

// The other folders have no fixed way to site-packages, so no relative path leads between them.
std::string installed_path(const wheel::Location& location) {
  if (location.in_site_packages()) return fmt::format("{}/{}", installed_site, location.path);
  return (location.scheme == wheel::Scheme::scripts ? "/prefix/bin/" : "/prefix/") + location.path;
}

DylibResolver::DylibResolver(const wheel::Wheel& wheel, const Target& target,
                             const OpenOptions& options)
    : wheel_(wheel),
      options_(options),
      architectures_(target.architectures()),
      excludes_(macho_format(), options.search.exclude) {
  for (const wheel::Member& member : wheel.members()) {
    const bool is_passed_over = glob_match_any(options.ignore, member.name) ||
                                (options.macos.only_named_libraries && !is_dylib_name(member.name));
    if (!is_passed_over) read_member(member.name);
  }
}

void DylibResolver::read_member(const std::string& member) {
  if (!macho::has_magic(wheel_.head(member))) {
    if (!wheel::has_extension_module_name(member)) return;
    findings_.push_back({"wrong-tag", Level::error, member, "is not a Mach-O file"});
    return;
  }
  std::unique_ptr<MachoBinary> binary;
  try {
    binary = std::make_unique<MachoBinary>(wheel_.content(member), architectures_);
  } catch (const Error& error) {
    if (is_dylib_name(member)) throw malformed_member(member, error);
    findings_.push_back(
        {"not-audited", Level::warning, member, fmt::format("cannot be read: {}", error.what())});
    return;
  }
  if (binary->images.empty() || !binary->images.front().is_loadable()) return;
  binary->member = member;
  binary->installed = installed_path(wheel_.location(member));
  own_.push_back(binary.get());
  enter(std::move(binary), Source::wheel, {});
}

std::size_t DylibResolver::enter(std::unique_ptr<MachoBinary> binary, Source source,
                                 const fs::path& found_at) {
  const std::size_t index = binaries_.size();
  if (!binary->installed.empty()) by_installed_path_[binary->installed] = index;
  if (!binary->file.empty()) by_real_path_.emplace(binary->file, index);
  load_.objects.push_back({binary.get(), source, found_at});
  binaries_.push_back(std::move(binary));
  is_followed_.push_back(source != Source::wheel && source != Source::outside);
  return index;
}

void DylibResolver::add_distribution(const Distribution& distribution) {
  for (const std::string& member : distribution.members()) {
    if (is_dylib_name(member))
      others_.emplace(installed_path(distribution.location(member)),
                      OtherFile{&distribution, member});
  }
}

std::vector<fs::path> DylibResolver::locate(const std::string& pattern) const {
  if (contains(pattern, "/")) return {};
  for (const fs::path& folder : library_path_of(options_)) {
    if (auto found = matching_paths(folder / pattern); !found.empty()) return found;
  }
  return {};
}

// Null where it is no library or program.
std::unique_ptr<MachoBinary> DylibResolver::read_file(const fs::path& file) const {
  if (!macho::is_loadable(MappedFile(file).view())) return nullptr;
  const fs::path prepared = options_.prepare_library ? options_.prepare_library(file) : file;
  MappedFile mapping(prepared);
  auto binary = std::make_unique<MachoBinary>(mapping.view(), architectures_);
  binary->mapping = std::move(mapping);
  binary->file = file;
  binary->prepared = prepared;
  return binary;
}

bool DylibResolver::include(const fs::path& file, const std::string& member) {
  auto binary = read_file(fs::canonical(file));
  if (!binary) return false;
  binary->member = member;
  binary->installed = installed_path(wheel_.location(member));
  enter(std::move(binary), Source::outside, file);
  return true;
}

// `holder` is the file that has the path.
std::optional<DylibResolver::Candidate> DylibResolver::expand(std::size_t holder,
                                                              const std::string& path) const {
  auto rest = after_prefix(path, loader_path);
  if (!rest && (rest = after_prefix(path, executable_path))) {
    while (load_.objects[holder].parent != no_object) holder = load_.objects[holder].parent;
    if (!binaries_[holder]->is_program()) {
      if (options_.macos.executable_path.empty()) return std::nullopt;
      return Candidate{options_.macos.executable_path / *rest};
    }
  }
  if (!rest) {
    if (path.starts_with('@')) return std::nullopt;
    return Candidate{path.starts_with('/') ? options_.search.sysroot / path.substr(1)
                                           : fs::absolute(path)};
  }
  const MachoBinary& binary = *binaries_[holder];
  if (!binary.file.empty()) return Candidate{binary.file.parent_path() / *rest};
  const fs::path place = fs::path(binary.installed).parent_path() / *rest;
  return Candidate{.path = place.lexically_normal(), .is_installed = true};
}

std::vector<DylibResolver::Candidate> DylibResolver::candidates(std::size_t asker,
                                                                const std::string& name) const {
  std::vector<Candidate> places;
  const auto rest = after_prefix(name, any_rpath);
  if (!rest) {
    if (auto place = expand(asker, name)) places.push_back(std::move(*place));
    return places;
  }
  for (std::size_t holder = asker; holder != no_object; holder = load_.objects[holder].parent) {
    for (const std::string& entry : binaries_[holder]->search_path()) {
      auto place = expand(holder, entry + "/" + *rest);
      if (!place) continue;
      place->via = holder == asker ? Via::own_path : Via::inherited;
      places.push_back(std::move(*place));
    }
  }
  return places;
}

std::size_t DylibResolver::open_other(const OtherFile& other) {
  const std::string path = installed_path(other.distribution->location(other.member));
  if (by_installed_path_.contains(path)) return by_installed_path_.at(path);
  const std::optional<ByteView> bytes = other.distribution->content(other.member);
  if (!bytes || !macho::is_loadable(*bytes)) return no_object;
  auto binary = std::make_unique<MachoBinary>(*bytes, architectures_);
  binary->member = other.member;
  binary->distribution = other.distribution->name();
  binary->installed = path;
  return enter(std::move(binary), Source::distribution, {});
}

bool DylibResolver::find_installed(const std::vector<Candidate>& places, Link& link) {
  for (const Candidate& place : places) {
    if (!place.is_installed) continue;
    const std::string path = place.path.generic_string();
    if (by_installed_path_.contains(path)) {
      link.object = by_installed_path_.at(path);
    } else if (others_.contains(path)) {
      link.object = open_other(others_.at(path));
    }
    if (link.object == no_object) continue;
    link.via = place.via;
    return true;
  }
  return false;
}

bool DylibResolver::find_by_name(Link& link) {
  const std::string_view name = base_name(link.name);
  for (const auto& [path, index] : by_installed_path_) {
    if (base_name(path) != name || !binaries_[index]->images.front().find(macho::lc::install_name))
      continue;
    link.object = index;
    break;
  }
  for (const auto& [path, other] : others_) {
    if (link.object == no_object && base_name(path) == name) link.object = open_other(other);
  }
  if (link.object != no_object) link.via = Via::name;
  return link.object != no_object;
}

// A file that will not do is passed over, as dyld does, and the link's remark says why.
std::size_t DylibResolver::open_file(const fs::path& path, Link& link) {
  std::error_code absent;
  if (!fs::is_regular_file(path, absent)) return no_object;
  const fs::path real = fs::canonical(path);
  if (by_real_path_.contains(real)) return by_real_path_.at(real);
  const auto& origins = options_.search.origins;
  if (origins && !is_inside_any(real, *origins) && !is_inside_any(path, *origins)) {
    link.remark = fmt::format("{} is not part of the build's environment", path);
    return no_object;
  }
  auto binary = read_file(real);
  const auto is_there = [&](Arch arch) { return binary->image_for(arch) != nullptr; };
  if (!binary || std::ranges::none_of(architectures_, is_there)) {
    link.remark = fmt::format("{} is for another system or processor", path);
    return no_object;
  }
  const bool stays = is_inside_any(real, options_.search.site_folders);
  return enter(std::move(binary), stays ? Source::site : Source::outside, path);
}

bool DylibResolver::find_on_machine(const std::vector<Candidate>& places, Link& link) {
  const std::string name(base_name(link.name));
  std::vector<Candidate> all;
  for (const fs::path& folder : library_path_of(options_))
    all.push_back({folder / name, Via::library_path});
  all.insert(all.end(), places.begin(), places.end());
  std::vector<fs::path> last = options_.macos.fallback_path;
  if (const auto& given = options_.search.system_path)
    last.insert(last.end(), given->begin(), given->end());
  for (const fs::path& folder : last) all.push_back({folder / name, Via::system_path});
  for (const Candidate& place : all) {
    if (!place.is_installed) link.object = open_file(place.path, link);
    if (link.object == no_object) continue;
    link.via = place.via;
    link.remark.clear();
    return true;
  }
  return false;
}

Link DylibResolver::follow(std::size_t asker, const macho::Library& library) {
  Link link{.name = library.name};
  if (library.is_weak) link.kind = LinkKind::on_first_use;
  if (library.is_reexported) link.kind = LinkKind::forwarded;
  const std::vector<Candidate> places = candidates(asker, link.name);
  const bool is_excluded = excludes_.match(link.name);
  const auto is_swift = [](const Candidate& place) { return is_swift_runtime(place.path); };
  if (find_installed(places, link)) {
    link.source = load_.objects[link.object].source;
  } else if (is_system_dylib(link.name) || std::ranges::any_of(places, is_swift)) {
    link.source = Source::system;
  } else if (is_excluded) {
    link.source = Source::excluded;
  } else if (dylib_trait(link.name, Trait::python)) {
    link.source = Source::python;
  } else if (find_by_name(link) || find_on_machine(places, link)) {
    link.source = load_.objects[link.object].source;
  } else if (const auto& expected = options_.search.expected_supplier) {
    const std::string supplier = expected(*binaries_[asker], link.name, false);
    if (!supplier.empty())
      link = {.name = link.name, .source = Source::distribution, .remark = supplier};
  }
  return link;
}

void DylibResolver::follow_all(std::size_t start) {
  if (is_followed_[start]) return;
  is_followed_[start] = true;
  std::vector<std::size_t> due{start};
  for (std::size_t next = 0; next < due.size(); ++next) {
    const std::size_t asker = due[next];
    for (const macho::Library& library : binaries_[asker]->libraries()) {
      const Link link = follow(asker, library);
      load_.objects[asker].links.push_back(link);
      if (link.object == no_object || is_followed_[link.object]) continue;
      is_followed_[link.object] = true;
      load_.objects[link.object].parent = asker;
      due.push_back(link.object);
    }
  }
}

Load DylibResolver::resolve() {
  // A library inherits the search path of its users, so the files that nothing needs go first.
  const std::size_t count = binaries_.size();
  std::set<std::string, std::less<>> needed;
  for (const auto& binary : binaries_) {
    for (const std::string& name : binary->needed()) needed.emplace(base_name(name));
  }
  for (std::size_t index = 0; index < count; ++index) {
    if (!needed.contains(binaries_[index]->file_name())) follow_all(index);
  }
  for (std::size_t index = 0; index < count; ++index) follow_all(index);
  return std::move(load_);
}

}  // namespace felloe::linkage
