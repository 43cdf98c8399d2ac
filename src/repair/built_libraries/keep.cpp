// The half that runs after compiling.
#include <set>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/glob.hpp"
#include "base/interrupt.hpp"
#include "linkage/format.hpp"
#include "repair/built_libraries.hpp"
#include "repair/built_libraries/search.hpp"
#include "store/tree.hpp"
#include "wheel/wheel.hpp"

namespace felloe::repair {
namespace {

std::string save_unless_empty(const store::Tree& tree) {
  return tree.empty() ? "" : store::save_tree(tree);
}

std::vector<fs::path> matching_files(const fs::path& pattern) {
  std::vector<fs::path> files;
  for (const std::string& match : find_matches(pattern.root_path(), pattern.relative_path())) {
    const fs::path file = pattern.root_path() / match;
    files.push_back(file.has_filename() ? file : file.parent_path());
  }
  return files;
}

class Keeper {
 public:
  explicit Keeper(const KeepRequest& request)
      : request_(request), folders_(request.folders), format_(linkage::format_for(request.os)) {
    if (built_search(request.os) != BuiltSearch::linker_folders) return;
    for (const fs::path& folder : request.linker_folders) {
      if (folders_.name_of(folder)) linker_folders_.push_back(folder);
    }
  }

  BuiltLibraries keep(const wheel::Wheel& wheel) {
    for (const fs::path& folder : linker_folders_)
      built_.linker_folders.push_back(*folders_.name_of(folder));
    for (const wheel::Member& member : wheel.members()) {
      if (format_.is_library_name(member.name) || format_.has_magic(wheel.head(member.name)))
        in_wheel_.insert(key_of(member.name));
    }
    for (const wheel::Member& member : wheel.members()) {
      if (!format_.has_magic(wheel.head(member.name))) continue;
      if (auto binary = read_and_follow(wheel.content(member.name), member.name, {}))
        built_.in_wheel.push_back(std::move(*binary));
    }
    const auto is_library = [&](const std::string& name) { return format_.is_library_name(name); };
    for (const fs::path& file : files_left_by(folders_, is_library)) keep_library(file);
    for (const std::string& source : request_.data_sources) keep_data(source);
    built_.tree = save_unless_empty(tree_);
    built_.venv_tree = save_unless_empty(venv_tree_);
    return std::move(built_);
  }

 private:
  std::string key_of(const fs::path& file) const {
    return format_.library_key(file.filename().string());
  }

  std::optional<linkage::LinkInfo> link_info(ByteView bytes) const {
    try {
      if (format_.is_binary(bytes)) return format_.read_link_info(bytes);
    } catch (const Error&) {
      check_interrupt();
    }
    return std::nullopt;
  }

  // Describes the binary, and keeps what it needs from its run path and the linker's folders. Those
  // may lie where files_left_by() does not look. `file` is empty for a member of the wheel.
  std::optional<BuiltBinary> read_and_follow(ByteView bytes, const std::string& name,
                                             const fs::path& file) {
    const fs::path origin = file.empty() ? "/nonexistent" : fs::canonical(file).parent_path();
    const auto info = link_info(bytes);
    if (!info) return std::nullopt;

    BuiltBinary binary{.path = name, .arch = info->arch};
    std::vector<fs::path> searched = format_.own_search_folders(*info, origin);
    for (const fs::path library : info->needed) {
      // A library with no name of its own is recorded by the path that the linker was given.
      if (library.is_absolute()) searched.insert(searched.begin(), library.parent_path());
      binary.needs.push_back(library.is_absolute() ? library.filename() : library);
    }
    std::erase_if(searched, [&](const fs::path& folder) { return !folders_.name_of(folder); });
    for (const fs::path& folder : searched) binary.run_path.push_back(*folders_.name_of(folder));

    searched.insert(searched.end(), linker_folders_.begin(), linker_folders_.end());
    for (const std::string& library : binary.needs) {
      for (const fs::path& folder : searched) {
        if (fs::is_regular_file(folder / library)) keep_library(folder / library);
      }
    }
    return binary;
  }

  // Notes which distribution the library belongs to, and says whether the wheel requires that one.
  // The libraries of a requirement are not kept, because those of a framework come to gigabytes.
  bool note_distribution(const fs::path& file) {
    if (request_.installed.empty()) return false;
    const fs::path folder = fs::weakly_canonical(file.parent_path())
                                .lexically_relative(fs::weakly_canonical(request_.site_packages));
    const auto found = request_.installed.find((folder / file.filename()).generic_string());
    if (found == request_.installed.end()) return false;
    const InstalledLibrary& library = found->second;
    if (!library.through.empty()) {
      built_.supplied_folders[folder.generic_string()] = library.through;
    } else if (!has(built_.kept_from, library.distribution)) {
      built_.kept_from.push_back(library.distribution);
    }
    return !library.through.empty();
  }

  void keep_library(const fs::path& file) {
    const auto name = folders_.name_of(file);
    if (!name || in_wheel_.contains(key_of(file)) || !seen_.insert(*name).second) return;
    const bool is_required = note_distribution(file);
    if (is_required) return;
    auto binary = read_and_follow(MappedFile(file).view(), *name, file);
    if (!binary) return;
    built_.libraries.push_back(std::move(*binary));
    store::add_following_links(name->starts_with("venv/") ? venv_tree_ : tree_, file, *name);
  }

  std::vector<fs::path> find_data(const std::string& source) const {
    const fs::path pattern = (folders_.project / source).lexically_normal();
    if (!folders_.name_of(pattern)) return {};
    std::vector<fs::path> files = matching_files(pattern);
    if (!files.empty() || contains(source, "/")) return files;
    for (const fs::path& folder : linker_folders_) {
      if (fs::is_regular_file(folder / source)) return {folder / source};
    }
    return {};
  }

  void keep_data(const std::string& source) {
    store::Tree tree;
    BuiltData data;
    for (const fs::path& file : find_data(request_.expand(source))) {
      const std::string name = file.filename().string();
      store::add_following_links(tree, file, name);
      if (!fs::is_regular_file(file)) continue;
      if (auto program = read_and_follow(MappedFile(file).view(), name, file))
        data.binaries.push_back(std::move(*program));
    }
    data.tree = save_unless_empty(tree);
    if (!tree.empty()) built_.data[source] = std::move(data);
  }

  const KeepRequest& request_;
  const BuildFolders& folders_;
  const linkage::Format& format_;
  std::vector<fs::path> linker_folders_;  // those in the build
  std::set<std::string> in_wheel_;        // file names, as library keys
  std::set<std::string> seen_;
  store::Tree tree_;
  store::Tree venv_tree_;
  BuiltLibraries built_;
};

}  // namespace

BuiltLibraries keep_built_libraries(const wheel::Wheel& wheel, const KeepRequest& request) {
  return Keeper(request).keep(wheel);
}

}  // namespace felloe::repair
