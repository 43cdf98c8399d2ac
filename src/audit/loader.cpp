#include "audit/loader.hpp"

#include <algorithm>
#include <array>

#include "audit/libraries.hpp"
#include "base/error.hpp"
#include "base/interrupt.hpp"

namespace felloe::audit {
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
bool can_stand_in(const Binary& copy, const Binary& library, const Binary& asker) {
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
const Binary* choose_copy(const std::vector<const Binary*>& copies, const fs::path& near) {
  const auto shared_steps = [&](const Binary* copy) {
    return std::distance(near.begin(), std::ranges::mismatch(near, copy->installed).in1);
  };
  const Binary* best = *std::ranges::max_element(copies, {}, shared_steps);
  const bool rivalled = std::ranges::any_of(copies, [&](const Binary* copy) {
    return copy != best && shared_steps(copy) == shared_steps(best) && !same_code(*copy, *best);
  });
  return rivalled ? nullptr : best;
}

}  // namespace

std::string_view source_name(Source source) {
  constexpr std::array names{"wheel",  "outside",  "distribution", "site",   "system",
                             "driver", "excluded", "python",       "missing"};
  return names.at(static_cast<std::size_t>(source));
}

std::string_view via_name(Via via) {
  constexpr std::array names{"not found",       "already loaded",  "by path", "own search path",
                             "inherited RPATH", "LD_LIBRARY_PATH", "system",  "by name"};
  return names.at(static_cast<std::size_t>(via));
}

Strings Load::chain(std::size_t object) const {
  Strings steps;
  for (; object != no_object; object = objects[object].parent) {
    const Object& step = objects[object];
    const Binary& binary = *step.binary;
    if (!binary.distribution.empty()) {
      steps.push_back(fmt::format("{} ({})", binary.file_name(), binary.distribution));
    } else if (binary.member.empty()) {
      steps.push_back(fmt::format("{} ({})", step.found_at.filename(),
                                  step.found_at.parent_path().lexically_normal()));
    } else {
      steps.push_back(binary.member);
    }
  }
  std::ranges::reverse(steps);
  return steps;
}

Loader::Loader(const Installation& installation, const Policy& policy, SearchOptions options)
    : installation_(installation),
      policy_(policy),
      options_(std::move(options)),
      machine_(options_.sysroot, policy.target()) {
  options_.site_folders = both_spellings(options_.site_folders);
  if (options_.origins) options_.origins = both_spellings(*options_.origins);
}

// The objects whose search paths serve `asker`, nearest first. In glibc a RUNPATH serves only the
// file that has it, and cuts that file off from every RPATH; musl treats both as an RPATH.
std::vector<std::size_t> Loader::path_owners(const Load& load, std::size_t asker) const {
  const auto has_runpath = [&](std::size_t object) {
    return policy_.target().libc == Libc::glibc && load.objects[object].binary->linking().runpath;
  };
  if (has_runpath(asker)) return {asker};
  std::vector<std::size_t> owners;
  for (std::size_t object = asker; object != no_object; object = load.objects[object].parent) {
    if (!has_runpath(object)) owners.push_back(object);
  }
  return owners;
}

Loader::Found Loader::find_installed(const Load& load, std::size_t asker,
                                     const std::string& name) const {
  if (contains(name, "/")) {
    const fs::path& from = load.objects[asker].binary->installed;
    if (from.empty()) return {};
    const fs::path path = name;
    return {installation_.search(from.parent_path(), {path.parent_path()}, path.filename()),
            Via::path};
  }
  for (const std::size_t owner : path_owners(load, asker)) {
    const Binary& binary = *load.objects[owner].binary;
    if (binary.installed.empty()) continue;
    const Strings entries = search_path_of(binary.linking());
    if (const Binary* found = installation_.search(binary.installed.parent_path(), entries, name)) {
      return {found, owner == asker ? Via::own_path : Via::inherited};
    }
  }
  return {};
}

// Every place before the system's folders, in the loader's order.
std::vector<std::pair<fs::path, Via>> Loader::candidates(const Load& load, std::size_t asker,
                                                         const std::string& name) {
  std::vector<std::pair<fs::path, Via>> paths;
  const auto add_library_path = [&] {
    for (const fs::path& folder : options_.library_path) {
      paths.emplace_back(machine_.rooted(folder) / name, Via::library_path);
      if (folder.is_absolute()) paths.emplace_back(folder / name, Via::library_path);
    }
  };
  const bool library_path_first =
      policy_.target().libc == Libc::musl || load.objects[asker].binary->linking().runpath;
  if (library_path_first) add_library_path();
  for (const std::size_t owner : path_owners(load, asker)) {
    const Object& object = load.objects[owner];
    for (const std::string& entry : search_path_of(object.binary->linking())) {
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

std::vector<std::pair<fs::path, Via>> Loader::last_candidates(const std::string& name) {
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
    const Binary* binary = machine_.library_at(path);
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
  Found found = try_paths(candidates(load, asker, name));
  if (found.binary != nullptr) return found;
  const auto flags = object.binary->elf.dynamic_value(elf::dt::flags_1).value_or(0);
  if ((flags & elf::df_1::nodeflib) != 0 && !options_.system_path) return found;
  Found last = try_paths(last_candidates(name));
  return last.binary != nullptr ? last : found;
}

// A library that the wheel or another distribution ships is meant, even where the only path to it
// leads to the build's copy. But a different build that the user points at is the one that ran.
Loader::Found Loader::find_anywhere(const Load& load, std::size_t asker, const std::string& name) {
  const std::string file(base_name(name));
  std::vector<const Binary*> copies = installation_.own_named(file);
  std::erase(copies, load.objects[asker].binary);
  if (copies.empty()) {
    if (const Binary* foreign = installation_.foreign_named(file)) return {foreign, Via::name};
  }
  Found outside = find_outside(load, asker, name);
  if (copies.empty()) return outside;
  if (outside.binary != nullptr) {
    for (const Binary* copy : copies) {
      if (!copy->origin.empty() || same_code(*copy, *outside.binary)) return {copy, Via::name};
    }
    outside.remark = copies.front()->member + " is a different build of it";
    std::erase_if(copies, [&](const Binary* copy) {
      return !can_stand_in(*copy, *outside.binary, *load.objects[asker].binary);
    });
    if (outside.via != Via::system_path || copies.empty()) return outside;
  }
  const Binary* near = load.objects[asker].binary;
  if (near->installed.empty()) near = load.objects[0].binary;
  if (const Binary* copy = choose_copy(copies, near->installed)) return {copy, Via::name};
  Strings names;
  for (const Binary* copy : copies) names.push_back(copy->member);
  return {.remark = "no search path chooses among " + join(names, ", ")};
}

std::string Loader::near_miss(const Load& load, std::size_t asker, const std::string& name) {
  for (std::size_t above = load.objects[asker].parent; above != no_object;
       above = load.objects[above].parent) {
    const Object& object = load.objects[above];
    for (const std::string& entry : search_path_of(object.binary->linking())) {
      for (const fs::path& folder : machine_.expand(entry, object.found_at.parent_path())) {
        if (machine_.library_at(folder / name) == nullptr) continue;
        return fmt::format("{} has it, but the search path of {} is not inherited past a RUNPATH",
                           folder, object.binary->name());
      }
    }
  }
  for (const auto& [path, via] : candidates(load, asker, name)) {
    if (machine_.real_path(path)) {
      return fmt::format("{} is no library for {} with this C library", path,
                         policy_.target().architecture);
    }
  }
  return {};
}

bool Loader::excludes(const std::string& text) {
  bool any = false;
  for (const std::string& pattern : options_.exclude) {
    if (!glob_match(pattern, text)) continue;
    used_excludes_.insert(pattern);
    any = true;
  }
  return any;
}

Strings Loader::unused_excludes() const {
  Strings unused = options_.exclude;
  std::erase_if(unused,
                [&](const std::string& pattern) { return used_excludes_.contains(pattern); });
  return unused;
}

std::optional<Source> Loader::source_by_name(const std::string& name) {
  const std::string file(base_name(name));
  const bool excluded = excludes(name) || excludes(file);
  const bool of_glibc = without_hash(file) == file && library_trait(file, Trait::glibc) &&
                        policy_.target().libc == Libc::glibc;
  if (policy_.allows_library(file) || of_glibc) return Source::system;
  if (is_driver_library(file)) return Source::driver;
  if (excluded) return Source::excluded;
  if (library_trait(file, Trait::python)) return Source::python;
  return std::nullopt;
}

Source Loader::source_of(const Found& found, Source asker) {
  if (found.binary == nullptr) return Source::missing;
  if (!found.binary->distribution.empty()) return Source::distribution;
  if (!found.binary->member.empty()) return Source::wheel;
  const fs::path spelled = found.path.lexically_normal();
  if (excludes(found.binary->file) || excludes(spelled)) return Source::excluded;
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
    for (const Binary* copy : installation_.own_named(name)) {
      if (!copy->origin.empty()) return {Source::wheel, {copy, Via::name}};
    }
    if (*named == Source::system && !options_.site_folders.empty() &&
        !library_trait(name, Trait::glibc)) {
      const Found found = find_outside(load, asker, name);
      if (source_of(found, Source::wheel) == Source::site) return {Source::site, found};
    }
    if (!options_.find_system_libraries) return {*named, {}};
    const Target& target = policy_.target();
    const bool itself = target.libc == Libc::musl && target.is_loader(name);
    return {*named, find_outside(load, asker, itself ? target.loader() : name)};
  }
  Found found;
  if (asking == Source::distribution) {
    found = {installation_.foreign_named(name), Via::name};
  } else {
    found = load.objects[asker].shipped() ? find_anywhere(load, asker, name)
                                          : find_outside(load, asker, name);
    if (found.binary == nullptr && found.remark.empty())
      found.remark = near_miss(load, asker, name);
  }
  const Source source = source_of(found, asking);
  return {source, source == Source::excluded ? Found{} : found};
}

Load Loader::load(const Binary& root, const fs::path& found_at) {
  Load load;
  std::map<std::string, std::size_t> by_name;
  std::map<const Binary*, std::size_t> by_file;
  const auto enter = [&](Object object) {
    const Binary& binary = *object.binary;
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
    for (const std::string& name : load.objects[asker].binary->linking().needed) {
      Link link{name};
      if (const auto known = by_name.find(name); known != by_name.end()) {
        link = {name, load.objects[known->second].source, Via::loaded, known->second};
      } else {
        const auto [source, found] = resolve(load, asker, name);
        if (source == Source::missing && has(load.objects[asker].binary->linking().optional, name))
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
  // A version need may name a library that only another file loads.
  for (Object& object : load.objects) {
    const elf::Linking& linking = object.binary->linking();
    for (const elf::VersionNeed& need : linking.version_needs) {
      if (has(linking.needed, need.file)) continue;
      if (const auto known = by_name.find(need.file); known != by_name.end()) {
        object.links.push_back(
            {need.file, load.objects[known->second].source, Via::loaded, known->second});
      } else if (policy_.allows_library(need.file)) {
        object.links.push_back({need.file, Source::system});
      }
    }
  }
  return load;
}

std::vector<Load> Loader::load_all(const std::vector<const Binary*>& binaries) {
  std::set<std::string, std::less<>> needed;
  for (const Binary* binary : binaries) {
    for (const std::string& name : binary->linking().needed) needed.emplace(base_name(name));
  }
  std::vector<const Binary*> order = binaries;
  std::stable_partition(order.begin(), order.end(), [&](const Binary* binary) {
    return !needed.contains(binary->file_name()) &&
           !needed.contains(binary->linking().soname.value_or(""));
  });
  std::vector<Load> loads;
  std::set<const Binary*> reached;
  for (const Binary* root : order) {
    if (reached.contains(root)) continue;
    for (const Object& object : loads.emplace_back(load(*root)).objects) {
      reached.insert(object.binary);
    }
  }
  return loads;
}

std::vector<fs::path> Loader::locate(const std::string& pattern,
                                     const std::vector<const Binary*>& callers) {
  std::vector<std::pair<fs::path, Via>> places;
  for (const Binary* caller : callers) {
    std::ranges::copy(candidates(Load{{{caller}}}, 0, pattern), std::back_inserter(places));
  }
  for (const fs::path& folder : options_.library_path) {
    places.emplace_back(folder / pattern, Via::library_path);
  }
  std::ranges::copy(last_candidates(pattern), std::back_inserter(places));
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

}  // namespace felloe::audit
