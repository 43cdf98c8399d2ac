#include "repair/built_libraries.hpp"

#include <set>

#include "base/file.hpp"
#include "linkage/format.hpp"
#include "store/tree.hpp"

namespace felloe::repair {
namespace {

// With no slash at the end; empty for the folder itself.
std::string path_below(const fs::path& path, const fs::path& folder) {
  std::string name = path.lexically_relative(folder).generic_string();
  if (name.ends_with('/')) name.pop_back();
  return name == "." ? "" : name;
}

bool is_skipped(const fs::path& folder, const BuildFolders& folders) {
  const std::string name = folder.filename().string();
  // windows-numpy* holds the NumPy that a cross build takes its headers from.
  if (folder.parent_path() == folders.work &&
      glob_match_any({"tmp", "home", "venv", "windows-numpy*"}, name)) {
    return true;
  }
  std::error_code unreadable;
  return name == ".git" || fs::exists(folder / "pyvenv.cfg", unreadable) ||
         fs::exists(folder / "conda-meta", unreadable);
}

// A link to another folder of the build, such as Bazel's bazel-bin, is followed. Links behind a
// link are not, so there can be no circle.
void list_files(const fs::path& folder, const BuildFolders& folders, const WantsName& wants,
                bool behind_link, std::set<fs::path>& files) {
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    const fs::path& path = entry.path();
    if (entry.is_regular_file(unreadable)) {
      if (wants(path.filename().string())) files.insert(path);
    } else if (!fs::is_directory(path, unreadable) || is_skipped(path, folders)) {
      continue;
    } else if (!entry.is_symlink()) {
      list_files(path, folders, wants, behind_link, files);
    } else if (!behind_link && folders.name_of(fs::canonical(path))) {
      list_files(path, folders, wants, true, files);
    }
  }
}

}  // namespace

std::optional<std::string> BuildFolders::name_of(const fs::path& path) const {
  const fs::path normal = path.lexically_normal();
  const bool in_work = is_inside(normal, work);
  // A build in place may have its work folder inside the source.
  if (in_work && is_inside(work, source)) return path_below(normal, work);
  if (is_inside(normal, source)) {
    const std::string below = path_below(normal, source);
    return below.empty() ? "source" : "source/" + below;
  }
  if (in_work) return path_below(normal, work);
  return std::nullopt;
}

Strings BuiltLibraries::trees() const {
  Strings digests{tree, venv_tree};
  for (const auto& [source, kept] : data) digests.push_back(kept.tree);
  std::erase(digests, "");
  return digests;
}

Strings built_data_sources(Os os, const Strings& include) {
  const Strings outside{"{recipe}*", "{prefix}*", "{packages}*", "{toolkit}*"};
  std::set<std::string> sources;
  for (const std::string& entry : include) {
    const std::string source = entry.substr(0, entry.find('='));
    if (source.empty() || fs::path(source).is_absolute() || glob_match_any(outside, source))
      continue;
    if (!linkage::format_for(os).is_library_name(source)) sources.insert(source);
  }
  return {sources.begin(), sources.end()};
}

Strings stored_files(const BuiltLibraries& built) {
  std::set<std::string> blobs;
  for (const std::string& tree : built.trees()) {
    for (const std::string& blob : store::blobs_of(store::load_tree(tree))) blobs.insert(blob);
  }
  return {blobs.begin(), blobs.end()};
}

std::vector<fs::path> files_left_by(const BuildFolders& folders, const WantsName& wants) {
  std::set<fs::path> files;
  list_files(folders.work, folders, wants, false, files);
  if (!is_inside(folders.source, folders.work))
    list_files(folders.source, folders, wants, false, files);
  return {files.begin(), files.end()};
}

}  // namespace felloe::repair
