#include "linkage/elf/loader.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "linkage/elf/format.hpp"
#include "linkage/elf/names.hpp"

namespace felloe::linkage {
namespace {

bool under_any(const fs::path& path, const std::vector<fs::path>& folders) {
  return std::ranges::any_of(folders, [&](const auto& folder) { return is_inside(path, folder); });
}

// Each folder both as it is spelled and with its links followed.
std::vector<fs::path> both_spellings(const std::vector<fs::path>& folders) {
  std::vector<fs::path> all;
  for (const fs::path& folder : folders) {
    all.push_back(fs::absolute(folder).lexically_normal());
    std::error_code absent;
    const fs::path real = fs::canonical(folder, absent);
    if (!absent && real != all.back()) all.push_back(real);
  }
  return all;
}

// Whether `copy` has every symbol that `asker` takes from `library`.
bool can_replace(const ElfBinary& copy, const ElfBinary& library, const ElfBinary& asker) {
  std::set<std::string_view> wanted;
  for (const elf::Symbol& symbol : symbols_of(asker)) {
    if (!symbol.defined) wanted.insert(symbol.name);
  }
  for (const elf::Symbol& symbol : symbols_of(copy)) {
    if (symbol.defined) wanted.erase(symbol.name);
  }
  return std::ranges::none_of(symbols_of(library), [&](const elf::Symbol& symbol) {
    return symbol.defined && wanted.contains(symbol.name);
  });
}

// The only one of the wheel's `copies` that can be meant; null where that cannot be told.
const ElfBinary* choose_copy(const std::vector<const ElfBinary*>& copies, const fs::path& near) {
  const auto shared_steps = [&](const ElfBinary* copy) {
    return std::distance(near.begin(), std::ranges::mismatch(near, copy->installed).in1);
  };
  const ElfBinary* best = *std::ranges::max_element(copies, {}, shared_steps);
  const bool rivalled = std::ranges::any_of(copies, [&](const ElfBinary* copy) {
    return copy != best && shared_steps(copy) == shared_steps(best) && !same_code(*copy, *best);
  });
  return rivalled ? nullptr : best;
}

// A version need may name a library that only another file loads.
void link_version_needs(const Load& load, const std::map<std::string, std::size_t>& loaded,
                        const Policy& policy, Object& object) {
  const elf::Linking& linking = elf_of(object).linking();
  for (const elf::VersionNeed& need : linking.version_needs) {
    if (has(linking.needed, need.file)) continue;
    if (const auto known = loaded.find(need.file); known != loaded.end()) {
      object.links.push_back(
          {need.file, load.objects[known->second].source, Via::loaded, known->second});
    } else if (policy.allows_library(need.file)) {
      object.links.push_back({need.file, Source::system});
    }
  }
}

// A library that stays outside the wheel has its own ways to find what it needs. Only a need for a
// driver still matters, as it decides where the wheel can be imported.
void mark_unresolved_links(Object& object) {
  for (Link& link : object.links) {
    link.concerns_wheel = link.object != no_object || link.source == Source::driver;
  }
}

}  // namespace

Loader::Loader(const Installation& installation, const Policy& policy, SearchOptions options,
               SystemLibraries system_libraries)
    : installation_(installation),
      policy_(policy),
      options_(std::move(options)),
      machine_(options_.sysroot, policy.target()),
      system_libraries_(system_libraries),
      excludes_(elf_format(), options_.exclude) {
  options_.site_folders = both_spellings(options_.site_folders);
  if (options_.origins) options_.origins = both_spellings(*options_.origins);
}

// In glibc a RUNPATH serves only the file that has it, and cuts that file off from every RPATH;
// musl treats both as an RPATH.
bool Loader::has_runpath(const Object& object) const {
  return policy_.target().libc == Libc::glibc && elf_of(object).linking().runpath;
}

// An object hands down its own path, then those that it was handed. One that repeats a nearer one
// finds nothing new, and is dropped so that a long chain does not make a long list.
void Loader::note_handed_down(const Load& load, std::size_t index) {
  const Object& object = load.objects[index];
  const ElfBinary& binary = elf_of(object);
  std::vector<std::size_t> owners;
  if (object.parent != no_object) owners = handed_down_.owners[object.parent];
  if (!has_runpath(object) && !binary.search_path().empty()) {
    Strings meaning = binary.search_path();
    extend(meaning, {object.found_at.parent_path(), binary.installed.parent_path()});
    const auto [latest, first] = handed_down_.latest_with.try_emplace(meaning, index);
    if (!first) std::erase(owners, std::exchange(latest->second, index));
    owners.insert(owners.begin(), index);
  }
  handed_down_.owners.push_back(std::move(owners));
}

// The objects whose search paths serve `asker`, nearest first.
std::vector<std::size_t> Loader::path_owners(const Load& load, std::size_t asker) const {
  if (has_runpath(load.objects[asker])) return {asker};
  return handed_down_.owners[asker];
}

Loader::Found Loader::find_installed(const Load& load, std::size_t asker,
                                     const std::string& name) const {
  if (contains(name, "/")) {
    const fs::path& from = elf_of(load.objects[asker]).installed;
    if (from.empty()) return {};
    const fs::path path = name;
    return {installation_.search(from.parent_path(), {path.parent_path()}, path.filename()),
            Via::path};
  }
  for (const std::size_t owner : path_owners(load, asker)) {
    const ElfBinary& binary = elf_of(load.objects[owner]);
    if (binary.installed.empty()) continue;
    const Strings entries = binary.search_path();
    if (const ElfBinary* found =
            installation_.search(binary.installed.parent_path(), entries, name)) {
      return {found, owner == asker ? Via::own_path : Via::inherited};
    }
  }
  return {};
}

// Every place before the system's folders, in the loader's order.
std::vector<std::pair<fs::path, Via>> Loader::candidates(const Load& load, std::size_t asker,
                                                         const std::vector<std::size_t>& owners,
                                                         const std::string& name) {
  std::vector<std::pair<fs::path, Via>> paths;
  const auto add_library_path = [&] {
    for (const fs::path& folder : options_.library_path) {
      paths.emplace_back(machine_.rooted(folder) / name, Via::library_path);
      if (folder.is_absolute()) paths.emplace_back(folder / name, Via::library_path);
    }
  };
  const bool library_path_first =
      policy_.target().libc == Libc::musl || elf_of(load.objects[asker]).linking().runpath;
  if (library_path_first) add_library_path();
  for (const std::size_t owner : owners) {
    const Object& object = load.objects[owner];
    for (const std::string& entry : elf_of(object).search_path()) {
      for (const fs::path& folder : machine_.expand(entry, object.found_at.parent_path())) {
        paths.emplace_back(folder / name, owner == asker ? Via::own_path : Via::inherited);
      }
    }
  }
  if (!library_path_first) add_library_path();
  for (const fs::path& site : options_.site_folders) {
    for (const char* below : {"", "lib64", "lib"}) {
      paths.emplace_back(site / below / name, Via::library_path);
    }
  }
  return paths;
}

std::vector<std::pair<fs::path, Via>> Loader::system_candidates(const std::string& name) {
  std::vector<std::pair<fs::path, Via>> paths;
  if (options_.system_path) {
    for (const fs::path& folder : *options_.system_path) {
      paths.emplace_back(machine_.rooted(folder) / name, Via::system_path);
      paths.emplace_back(folder / name, Via::system_path);
    }
  } else if (!options_.origins) {
    for (const fs::path& path : machine_.system_candidates(name)) {
      paths.emplace_back(path, Via::system_path);
    }
  }
  return paths;
}

Loader::Found Loader::try_paths(const std::vector<std::pair<fs::path, Via>>& paths) {
  Found nothing;
  for (const auto& [path, via] : paths) {
    const ElfBinary* binary = machine_.library_at(path);
    if (binary == nullptr) continue;
    if (!options_.origins || !binary->member.empty() ||
        under_any(binary->file, *options_.origins) ||
        under_any(binary->file, options_.site_folders) ||
        glob_match_any(options_.exclude, binary->file.string())) {
      return {binary, via, path};
    }
    nothing.remark = fmt::format("{} is not part of the build's environment", binary->file);
  }
  return nothing;
}

Loader::Found Loader::find_outside(const Load& load, std::size_t asker, const std::string& name) {
  const Object& object = load.objects[asker];
  std::vector<std::pair<fs::path, Via>> paths;
  if (contains(name, "/")) {
    for (const fs::path& path : machine_.expand(name, object.found_at.parent_path())) {
      paths.emplace_back(path, Via::path);
    }
    const Found found = try_paths(paths);
    // A relative path counted from the folder that the linker ran in, which is unknown.
    if (found.binary != nullptr || name.starts_with('/')) return found;
    return find_outside(load, asker, std::string(base_name(name)));
  }
  // A file's own path comes before all that it inherits, and mostly settles the search.
  Found found = try_paths(candidates(load, asker, {asker}, name));
  if (found.via == Via::own_path) return found;
  found = try_paths(candidates(load, asker, path_owners(load, asker), name));
  if (found.binary != nullptr) return found;
  const auto flags = elf_of(object).elf.dynamic_value(elf::dt::flags_1).value_or(0);
  if ((flags & elf::df_1::nodeflib) != 0 && !options_.system_path) return found;
  Found last = try_paths(system_candidates(name));
  return last.binary != nullptr ? last : found;
}

// Prefers a copy that the wheel or another distribution ships, even where the search path only
// leads to the build's copy. But a different build on a path that the user gave wins, since that is
// the one that the wheel was tested with.
Loader::Found Loader::find_anywhere(const Load& load, std::size_t asker, const std::string& name) {
  const std::string file(base_name(name));
  std::vector<const ElfBinary*> copies = installation_.own_named(file);
  std::erase(copies, &elf_of(load.objects[asker]));
  if (copies.empty()) {
    if (const ElfBinary* foreign = installation_.foreign_named(file)) return {foreign, Via::name};
  }
  Found outside = find_outside(load, asker, name);
  if (copies.empty()) return outside;
  if (outside.binary != nullptr) {
    for (const ElfBinary* copy : copies) {
      if (!copy->origin.empty() || same_code(*copy, *outside.binary)) return {copy, Via::name};
    }
    outside.remark = copies.front()->member + " is a different build of it";
    std::erase_if(copies, [&](const ElfBinary* copy) {
      return !can_replace(*copy, *outside.binary, elf_of(load.objects[asker]));
    });
    if (outside.via != Via::system_path || copies.empty()) return outside;
  }
  const ElfBinary* near = &elf_of(load.objects[asker]);
  if (near->installed.empty()) near = &elf_of(load.objects[0]);
  if (const ElfBinary* copy = choose_copy(copies, near->installed)) return {copy, Via::name};
  Strings names;
  for (const ElfBinary* copy : copies) names.push_back(copy->member);
  return {.remark = "no search path chooses among " + join(names, ", ")};
}

std::string Loader::explain_missing(const Load& load, std::size_t asker, const std::string& name) {
  for (std::size_t above = load.objects[asker].parent; above != no_object;
       above = load.objects[above].parent) {
    const Object& object = load.objects[above];
    for (const std::string& entry : elf_of(object).search_path()) {
      for (const fs::path& folder : machine_.expand(entry, object.found_at.parent_path())) {
        if (machine_.library_at(folder / name) == nullptr) continue;
        return fmt::format("{} has it, but the search path of {} is not inherited past a RUNPATH",
                           folder, elf_of(object).name());
      }
    }
  }
  for (const auto& [path, via] : candidates(load, asker, path_owners(load, asker), name)) {
    if (machine_.real_path(path)) {
      return fmt::format("{} is no library for {} with this C library", path,
                         policy_.target().arch);
    }
  }
  return {};
}

std::optional<Source> Loader::source_by_name(const std::string& name) {
  const std::string file(base_name(name));
  const bool excluded = excludes_.match(name) || excludes_.match(file);
  const bool of_glibc = without_so_hash(file) == file && so_trait(file, Trait::glibc) &&
                        policy_.target().libc == Libc::glibc;
  if (policy_.allows_library(file) || of_glibc) return Source::system;
  if (so_trait(file, Trait::driver)) return Source::driver;
  if (excluded) return Source::excluded;
  if (so_trait(file, Trait::python)) return Source::python;
  return std::nullopt;
}

Source Loader::source_of(const Found& found, Source asker) {
  if (found.binary == nullptr) return Source::missing;
  if (!found.binary->distribution.empty()) return Source::distribution;
  if (!found.binary->member.empty()) return Source::wheel;
  const fs::path spelled = found.path.lexically_normal();
  if (excludes_.match(found.binary->file.string()) || excludes_.match(spelled.string()))
    return Source::excluded;
  if (under_any(spelled, options_.site_folders) ||
      under_any(found.binary->file, options_.site_folders)) {
    return Source::site;
  }
  if (asker == Source::site) return found.via == Via::system_path ? Source::system : Source::site;
  return asker == Source::wheel || asker == Source::outside ? Source::outside : asker;
}

std::pair<Source, Loader::Found> Loader::resolve(const Load& load, std::size_t asker,
                                                 const std::string& name) {
  const Source asking = load.objects[asker].source;
  const std::optional<Source> named = source_by_name(name);
  if (const Found found = find_installed(load, asker, name); found.binary != nullptr) {
    return {source_of(found, asking), found};
  }
  if (named) {
    for (const ElfBinary* copy : installation_.own_named(name)) {
      if (!copy->origin.empty()) return {Source::wheel, {copy, Via::name}};
    }
    if (*named == Source::system && !options_.site_folders.empty() &&
        !so_trait(name, Trait::glibc)) {
      const Found found = find_outside(load, asker, name);
      if (source_of(found, Source::wheel) == Source::site) return {Source::site, found};
    }
    if (system_libraries_ == SystemLibraries::assume) return {*named, {}};
    const Target& target = policy_.target();
    const bool itself = target.libc == Libc::musl && is_loader(target, name);
    return {*named, find_outside(load, asker, itself ? loader_path(target) : name)};
  }
  Found found;
  if (asking == Source::distribution) {
    found = {installation_.foreign_named(name), Via::name};
  } else {
    found = load.objects[asker].shipped() ? find_anywhere(load, asker, name)
                                          : find_outside(load, asker, name);
    if (found.binary == nullptr && found.remark.empty())
      found.remark = explain_missing(load, asker, name);
  }
  const Source source = source_of(found, asking);
  const bool is_beyond_wheels = source == Source::outside || source == Source::missing;
  if (options_.expected_supplier && asking == Source::wheel && is_beyond_wheels &&
      installation_.own_named(name).empty()) {
    const std::string supplier =
        options_.expected_supplier(elf_of(load.objects[asker]), name, source == Source::outside);
    if (!supplier.empty()) return {Source::distribution, {.remark = supplier}};
  }
  return {source, source == Source::excluded ? Found{} : found};
}

Load Loader::load(const ElfBinary& root, const fs::path& found_at) {
  Load load;
  handed_down_ = {};
  std::map<std::string, std::size_t> by_name;
  std::map<const ElfBinary*, std::size_t> by_file;
  const auto enter = [&](Object object) {
    const ElfBinary& binary = elf_of(object);
    const auto [entry, first] = by_file.emplace(&binary, load.objects.size());
    if (!first) return entry->second;
    if (object.found_at.empty() && !binary.origin.empty()) {
      object.found_at = binary.origin / binary.file_name();
    }
    if (binary.linking().soname && policy_.target().libc == Libc::glibc) {
      by_name.emplace(*binary.linking().soname, entry->second);
    }
    load.objects.push_back(std::move(object));
    return entry->second;
  };
  enter({&root, root.member.empty() ? Source::outside : Source::wheel, found_at});
  for (std::size_t asker = 0; asker < load.objects.size(); ++asker) {
    check_interrupt();
    note_handed_down(load, asker);
    for (const std::string& name : elf_of(load.objects[asker]).linking().needed) {
      Link link{name};
      if (const auto known = by_name.find(name); known != by_name.end()) {
        link = {name, load.objects[known->second].source, Via::loaded, known->second};
      } else {
        const auto [source, found] = resolve(load, asker, name);
        if (source == Source::missing && has(elf_of(load.objects[asker]).linking().optional, name))
          continue;
        link = {name, source, found.via, no_object, found.remark};
        if (found.binary != nullptr) {
          link.object = enter({found.binary, source, found.path, asker});
          if (!contains(name, "$")) by_name.emplace(name, link.object);
        }
      }
      load.objects[asker].links.push_back(std::move(link));
    }
  }
  for (Object& object : load.objects) {
    link_version_needs(load, by_name, policy_, object);
    if (!object.shipped()) mark_unresolved_links(object);
  }
  return load;
}

Graph Loader::load_all(const std::vector<const ElfBinary*>& binaries) {
  std::set<std::string, std::less<>> needed;
  for (const ElfBinary* binary : binaries) {
    for (const std::string& name : binary->linking().needed) needed.emplace(base_name(name));
  }
  std::vector<const ElfBinary*> order = binaries;
  std::stable_partition(order.begin(), order.end(), [&](const ElfBinary* binary) {
    return !needed.contains(binary->file_name()) &&
           !needed.contains(binary->linking().soname.value_or(""));
  });
  Graph graph;
  std::set<const ElfBinary*> reached;
  for (const ElfBinary* root : order) {
    if (reached.contains(root)) continue;
    for (const Object& object : graph.loads.emplace_back(load(*root)).objects) {
      reached.insert(&elf_of(object));
    }
  }
  return graph;
}

std::vector<fs::path> Loader::locate(const std::string& pattern,
                                     const std::vector<const ElfBinary*>& callers) {
  std::vector<std::pair<fs::path, Via>> places;
  for (const ElfBinary* caller : callers) {
    std::ranges::copy(candidates(Load{{{caller}}}, 0, {0}, pattern), std::back_inserter(places));
  }
  for (const fs::path& folder : options_.library_path) {
    places.emplace_back(folder / pattern, Via::library_path);
  }
  std::ranges::copy(system_candidates(pattern), std::back_inserter(places));
  std::set<fs::path> listed;
  std::set<fs::path> matches;
  for (const auto& [place, via] : places) {
    if (!matches.empty() || !listed.insert(place.parent_path()).second) continue;
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(place.parent_path(), absent)) {
      if (glob_match(pattern, entry.path().filename().string()) &&
          try_paths({{entry.path(), via}}).binary != nullptr) {
        matches.insert(entry.path());
      }
    }
  }
  return {matches.begin(), matches.end()};
}

}  // namespace felloe::linkage
