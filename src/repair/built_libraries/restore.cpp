// The half that runs when the wheel is finished. It reads no binary, only what was noted of them.
//
// The destination gets the needed libraries side by side, and what entry N of `repair.include`
// matched under included/N/.
#include <algorithm>
#include <set>
#include <span>

#include "base/error.hpp"
#include "linkage/format.hpp"
#include "repair/built_libraries.hpp"
#include "repair/built_libraries/search.hpp"
#include "store/tree.hpp"

namespace felloe::repair {
namespace {

using Parts = std::span<const std::string>;

// As find_matches() has it: `**` crosses folders and `*` does not.
bool path_matches(Parts pattern, Parts path) {
  if (pattern.empty() || path.empty()) return pattern.empty() && path.empty();
  if (pattern[0] == "**")
    return path_matches(pattern.subspan(1), path) || path_matches(pattern, path.subspan(1));
  return glob_match(pattern[0], path[0]) && path_matches(pattern.subspan(1), path.subspan(1));
}

std::string file_name(const std::string& path) {
  return fs::path(path).filename().string();
}

std::string source_of(const std::string& include_entry) {
  return include_entry.substr(0, include_entry.find('='));
}

class Restorer {
 public:
  Restorer(const BuiltLibraries& built, const RestoreRequest& request)
      : built_(built), request_(request), format_(linkage::format_for(request.os)) {
    if (!built.tree.empty()) kept_ = store::load_tree(built.tree);
    if (!built.venv_tree.empty() && !request.has_from_wheels)
      kept_.merge(store::load_tree(built.venv_tree));
    for (const BuiltBinary& library : built.libraries) {
      if (kept_.contains(library.path)) libraries_[library.path] = &library;
    }
    // A later folder of `library_path` outranks an earlier one.
    for (const std::string& folder : request.library_path) {
      if (const auto name = name_in_build(request.expand(folder)))
        library_path_.insert(library_path_.begin(), *name);
    }
  }

  RestoredLibraries restore() {
    for (const BuiltBinary& binary : built_.in_wheel) add_needs_of(binary);
    for (std::size_t i = 0; i < request_.include.size(); ++i)
      add_include(request_.include[i], fmt::format("included/{}/", i));
    store::check_out(chosen_, request_.destination);
    result_.folder = request_.destination;
    return std::move(result_);
  }

 private:
  std::optional<std::string> name_in_build(const std::string& expanded) const {
    return request_.folders.name_of(request_.folders.project / expanded);
  }

  const BuiltBinary* find_in_folders(const std::string& name, Strings folders) const {
    extend(folders, library_path_);
    extend(folders, built_.linker_folders);
    for (const fs::path folder : folders) {
      const auto found = libraries_.find((folder / name).lexically_normal().generic_string());
      if (found != libraries_.end()) return found->second;
    }
    return nullptr;
  }

  const BuiltBinary* find_anywhere(const std::string& name, std::optional<Arch> arch) const {
    const std::string key = format_.library_key(name);
    std::map<std::string, const BuiltBinary*> by_content;
    const BuiltBinary* preferred = nullptr;
    for (const auto& [path, library] : libraries_) {
      if (format_.library_key(file_name(path)) != key) continue;
      if (arch && library->arch != arch) continue;
      by_content.emplace(kept_.at(path).content, library);
      if (has(library_path_, fs::path(path).parent_path().generic_string())) preferred = library;
    }
    if (preferred != nullptr) return preferred;
    if (by_content.empty()) return nullptr;
    if (by_content.size() == 1) return by_content.begin()->second;
    throw Error(fmt::format("the build left {} different files called {}", by_content.size(), key),
                "name the folder of the right one in repair.library-path");
  }

  const BuiltBinary* find(const std::string& name, const BuiltBinary& user) const {
    switch (built_search(request_.os)) {
      case BuiltSearch::linker_folders:
        return find_in_folders(name, user.run_path);
      case BuiltSearch::whole_build:
        return find_anywhere(name, user.arch);
    }
    return nullptr;
  }

  void add_needs_of(const BuiltBinary& binary) {
    for (const std::string& name : binary.needs) {
      if (!asked_for_.insert(format_.library_key(name)).second) continue;
      const BuiltBinary* library = find(name, binary);
      if (library == nullptr) continue;
      chosen_[file_name(library->path)] = kept_.at(library->path);
      add_needs_of(*library);
    }
  }

  // The files that an entry's source matches in the build, each under its own name.
  store::Tree matches_of(const std::string& unexpanded, const std::string& source) {
    if (const auto data = built_.data.find(unexpanded); data != built_.data.end()) {
      for (const BuiltBinary& program : data->second.binaries) add_needs_of(program);
      return store::load_tree(data->second.tree);
    }
    store::Tree matches;
    const Strings pattern = split(name_in_build(source).value_or(""), "/");
    for (const auto& [path, library] : libraries_) {
      if (!path_matches(pattern, split(path, "/"))) continue;
      matches[file_name(path)] = kept_.at(path);
      add_needs_of(*library);
    }
    return matches;
  }

  // Whether the source is a path in the build that was not kept because the wheel has the library.
  bool is_in_wheel(const std::string& source) const {
    if (!name_in_build(source) || !format_.is_library_name(source)) return false;
    if (fs::exists(request_.recipe_folder / source)) return false;
    return std::ranges::any_of(built_.in_wheel, [&](const BuiltBinary& binary) {
      return format_.name_matches({file_name(source)}, file_name(binary.path));
    });
  }

  void add_include(const std::string& unexpanded, const std::string& folder) {
    const std::string source = request_.expand(source_of(unexpanded));
    const std::string target = request_.expand(unexpanded.substr(source_of(unexpanded).size()));
    std::set<std::string> names;
    for (const auto& [path, entry] : matches_of(source_of(unexpanded), source)) {
      chosen_[folder + path] = entry;
      names.insert(path.substr(0, path.find('/')));
    }
    for (const std::string& name : names)
      result_.include.push_back((request_.destination / folder / name).string() + target);
    if (!names.empty()) return;

    if (!contains(source, "/")) {
      // The repair searches for a bare name, so it is enough to treat it as a need of the wheel.
      BuiltBinary wheel{.needs = {source}};
      if (!built_.in_wheel.empty()) wheel.arch = built_.in_wheel[0].arch;
      add_needs_of(wheel);
      result_.include.push_back(source + target);
    } else if (is_in_wheel(source)) {
      result_.include.push_back(file_name(source) + target);
    } else {
      const fs::path path = (request_.recipe_folder / source).lexically_normal();
      result_.include.push_back(path.string() + target);
      result_.outside_sources.push_back(path);
    }
  }

  const BuiltLibraries& built_;
  const RestoreRequest& request_;
  const linkage::Format& format_;
  store::Tree kept_;
  std::map<std::string, const BuiltBinary*> libraries_;  // those of `kept_`, by path
  Strings library_path_;                                 // the folders that are in the build
  std::set<std::string> asked_for_;
  store::Tree chosen_;
  RestoredLibraries result_;
};

}  // namespace

RestoredLibraries restore_built_libraries(const BuiltLibraries& built,
                                          const RestoreRequest& request) {
  return Restorer(built, request).restore();
}

}  // namespace felloe::repair
