#include "source/snapshot.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/parallel.hpp"
#include "source/git.hpp"
#include "store/blobs.hpp"
#include "store/file_hashes.hpp"

namespace felloe::source {
namespace {

using Kind = store::TreeEntry::Kind;
constexpr std::string_view alternates = ".git/objects/info/alternates";

// Whether the file that was listed is gone, or something else has taken its place.
bool has_vanished(const fs::path& file) {
  std::error_code error;
  const bool is_file = fs::is_regular_file(file, error);
  return error ? is_absence(error) : !is_file;
}

// Nothing where the file has vanished. An editor that saves may take it away for a moment, so only
// a lasting failure counts.
std::optional<std::string> read_digest(store::FileHashes& hashes, const fs::path& file,
                                       bool read_only) {
  for (int tries_left = 5;; --tries_left) {
    try {
      return read_only ? hashes.digest(file) : hashes.store(file);
    } catch (const Error&) {
      if (has_vanished(file)) return std::nullopt;
      if (tries_left == 0) throw;
    }
  }
}

bool is_readable(const fs::path& file) {
  try {
    sha256_of_file(file);
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool differs_only_in_settings(const fs::path& top, const std::string& name,
                              const SnapshotOptions& options) {
  for (const auto& [path, rest_of] : options.settings_files) {
    if (name != tree_name("", path.lexically_relative(top)) || !fs::is_regular_file(path)) continue;
    const auto staged = ask_git(top, {"cat-file", "blob", ":0:" + name});
    return staged && rest_of(*staged) == rest_of(read_file(path));
  }
  return false;
}

// Innermost first, since a repository looks into its submodules.
std::vector<fs::path> repositories_in(const store::Tree& tree, const fs::path& folder) {
  std::vector<fs::path> tops;
  for (auto item = tree.rbegin(); item != tree.rend(); ++item) {
    const std::string& name = item->first;
    if (name.ends_with(alternates))
      tops.push_back(folder / name.substr(0, name.size() - alternates.size()));
  }
  return tops;
}

}  // namespace

Snapshot::Snapshot(const fs::path& project, const SnapshotOptions& options) {
  const fs::path& start =
      !options.root.empty() && is_inside(project, options.root) ? options.root : project;
  auto top = find_work_tree(project);
  if (!top && start != project) top = find_work_tree(start);
  root_ = top.value_or(start);
  project_ = tree_name("", project.lexically_relative(root_));

  store::FileHashes hashes(root_);
  Listing listing(root_, project_, options.exclude, hashes);
  if (top) {
    listing.add_repository("");
  } else {
    listing.add_folder("");
  }
  for (const std::string& pattern : options.include) listing.add_included(pattern);
  read_files(listing, hashes, options);
  gaps_ = find_gaps(root_, listing, options.submodules);
  files_ = std::move(listing.files);

  keyed_files_ = files_;
  for (const auto& [path, rest_of] : options.settings_files) {
    const auto entry = keyed_files_.find(tree_name("", path.lexically_relative(root_)));
    if (entry == keyed_files_.end() || !entry->second.is_blob()) continue;
    // It is read once more, and both the tree and the key get these bytes.
    const std::string text = read_file(path);
    if (!options.read_only) files_[entry->first].content = store::put_text(text);
    entry->second.content = rest_of(text);
    if (entry->second.content.empty()) keyed_files_.erase(entry);
  }
  for (const auto& [folder, repository] : listing.repositories)
    add_git_state(folder, repository, options);
}

void Snapshot::read_files(Listing& listing, store::FileHashes& hashes,
                          const SnapshotOptions& options) {
  std::vector<store::Tree::value_type*> blobs;
  for (auto& item : listing.files) {
    if (item.second.is_blob() && item.second.content.empty()) blobs.push_back(&item);
  }
  parallel_for(blobs.size(), [&](std::size_t i) {
    auto& [name, entry] = *blobs[i];
    try {
      entry.content = read_digest(hashes, root_ / name, options.read_only).value_or("");
    } catch (const Error& error) {
      if (is_readable(root_ / name)) throw;  // the fault is the cache's
      listing.refuse_unreadable(name, error.what());
    }
  });
  std::erase_if(listing.files, [](const auto& item) {
    return item.second.is_blob() && item.second.content.empty();
  });
  if (!options.read_only) hashes.save();
}

void Snapshot::add_git_state(const std::string& folder, const Repository& repository,
                             const SnapshotOptions& options) {
  const fs::path top = folder.empty() ? root_ : root_ / folder;
  if (folder.empty()) commit_ = repository.commit;
  Variables files = repository.git_files;
  std::string& changed = files[changed_list];
  for (const std::string& name : list_files(top, {"--modified"})) {
    if (folder.empty() && !repository.submodules.contains(name)) has_modified_file_ = true;
    if (selects(options.exclude, project_, tree_name(folder, name))) continue;
    if (!differs_only_in_settings(top, name, options)) changed += name + '\0';
  }
  for (const auto& [name, content] : files) git_files_[tree_name(folder, ".git/" + name)] = content;
  git_files_[tree_name(folder, alternates)] = repository.objects.string() + "\n";
  git_objects_.push_back(repository.objects);
}

bool Snapshot::differs_from_commit() const {
  // A changed file is enough, and saves git from looking at every file once more.
  return has_modified_file_ ||
         !ask_git(root_, {"status", "--porcelain", "--untracked-files=no"}).value_or("").empty();
}

std::string Snapshot::files_key(const Strings& patterns) const {
  if (patterns.empty()) return store::tree_digest(keyed_files_);
  store::Tree selected;
  for (const auto& item : keyed_files_) {
    if (selects(patterns, project_, item.first)) selected.insert(item);
  }
  return store::tree_digest(selected);
}

std::string Snapshot::git_key() const {
  Sha256 hash;
  for (const auto& [name, content] : git_files_) {
    if (!name.ends_with(alternates)) hash.field(name).field(content);
  }
  return hash.finish().hex();
}

bool Snapshot::has_match(const std::string& pattern) const {
  return std::ranges::any_of(
      files_, [&](const auto& item) { return selects({pattern}, project_, item.first); });
}

std::string Snapshot::save() {
  std::vector<std::string_view> names, digests;
  for (const auto& [name, entry] : files_) {
    if (!entry.is_blob()) continue;
    names.push_back(name);
    digests.push_back(entry.content);
  }
  // This marks each blob as used. One that was damaged or has been pruned is stored again.
  const std::vector<std::size_t> missing = store::missing_blobs(digests);
  parallel_for(missing.size(), [&](std::size_t i) {
    const fs::path file = root_ / names[missing[i]];
    if (store::put_file(file) != digests[missing[i]])
      throw Error(fmt::format("{} has changed, and the cache has lost its copy", file),
                  "run again");
  });
  store::Tree tree = files_;
  for (const auto& [name, content] : git_files_)
    tree[name] = {Kind::file, store::put_text(content)};
  return store::save_tree(tree);
}

void note_changes(const store::Tree& original, store::Tree& changed) {
  Strings names;
  for (const auto& [name, entry] : original) {
    const auto now = changed.find(name);
    if (now == changed.end() || now->second != entry) names.push_back(name);
  }
  const std::string list = fmt::format(".git/{}", changed_list);
  for (auto& [path, entry] : changed) {
    if (!path.ends_with(list)) continue;
    const std::string folder = path.substr(0, path.size() - list.size());
    std::string text(store::open_blob(entry.content).view().text());
    for (const std::string& name : names) {
      if (name.starts_with(folder)) text += name.substr(folder.size()) + '\0';
    }
    entry.content = store::put_text(text);
  }
}

void restore(const store::Tree& tree, const fs::path& folder, const store::Tree& previous) {
  store::check_out(tree, folder, previous);
  for (const fs::path& top : repositories_in(tree, folder)) remove_tree(top / ".git/index");
  revive_repositories(tree, folder);
}

void revive_repositories(const store::Tree& tree, const fs::path& folder) {
  for (const fs::path& top : repositories_in(tree, folder)) revive_repository(top);
}

}  // namespace felloe::source
