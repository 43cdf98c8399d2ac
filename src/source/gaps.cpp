#include "source/gaps.hpp"

#include <algorithm>

#include "base/file.hpp"

namespace felloe::source {
namespace {

// The specification of Git LFS fixes the first line of a pointer, and this limit on its size.
bool is_lfs_pointer(const fs::path& file) {
  std::error_code error;
  return fs::file_size(file, error) < 1024 && !error &&
         read_file(file).starts_with("version https://git-lfs.github.com/spec/v1");
}

void add_submodules(const std::string& folder, const Listing& listing, Gaps& gaps) {
  for (const auto& [path, commit] : listing.repositories.at(folder).submodules) {
    const std::string name = tree_name(folder, path);
    const auto checked_out = listing.repositories.find(name);
    if (checked_out != listing.repositories.end()) {
      if (checked_out->second.commit != commit) gaps.moved_submodules.push_back(name);
    } else if (listing.files.contains(name)) {
      // git leaves an empty folder, which is the only kind that a listing names.
      gaps.missing_submodules.push_back(name);
    }
  }
}

void add_lfs_pointers(const fs::path& root, const std::string& folder, const Listing& listing,
                      Gaps& gaps) {
  const bool has_attributes =
      std::ranges::any_of(listing.repositories.at(folder).files,
                          [](const std::string& name) { return name.ends_with(".gitattributes"); });
  if (!has_attributes) return;
  for (const std::string& path : list_files(root / folder, {"--", ":(attr:filter=lfs)"})) {
    const std::string name = tree_name(folder, path);
    if (listing.files.contains(name) && is_lfs_pointer(root / name))
      gaps.lfs_pointers.push_back(name);
  }
}

}  // namespace

bool is_chosen_submodule(const Strings& choice, const std::string& name) {
  Strings wanted, unwanted;
  for (const std::string& glob : choice) {
    if (glob.starts_with('!')) {
      unwanted.push_back(glob.substr(1));
    } else {
      wanted.push_back(glob);
    }
  }
  if (selects(unwanted, "", name)) return false;
  if (wanted.empty()) return !unwanted.empty();
  return selects(wanted, "", name) || std::ranges::any_of(wanted, [&](const std::string& glob) {
           return glob.starts_with(name + "/");
         });
}

Gaps find_gaps(const fs::path& root, const Listing& listing, const Strings& submodules) {
  Gaps gaps;
  for (const auto& [folder, repository] : listing.repositories) {
    add_submodules(folder, listing, gaps);
    add_lfs_pointers(root, folder, listing, gaps);
  }
  std::erase_if(gaps.missing_submodules,
                [&](const std::string& name) { return !is_chosen_submodule(submodules, name); });
  return gaps;
}

}  // namespace felloe::source
