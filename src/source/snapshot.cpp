#include "source/snapshot.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/parallel.hpp"
#include "source/git.hpp"
#include "store/blobs.hpp"
#include "store/cache.hpp"

namespace felloe::source {
namespace {

using Kind = store::TreeEntry::Kind;
constexpr int max_link_depth = 8;
constexpr std::string_view alternates = ".git/objects/info/alternates";

std::string child(const std::string& folder, const fs::path& name) {
  std::string path = (fs::path(folder) / name).lexically_normal().generic_string();
  if (path.ends_with('/')) path.pop_back();
  return path == "." ? "" : path;
}

// Objects that an earlier build left could be taken as up to date, and end up in the wheel.
bool is_leftover(const fs::path& folder) {
  const std::string name = folder.filename().string();
  if (has({".git", "__pycache__", ".tox", ".nox"}, name) || folder == cache_root()) return true;
  if (folder.parent_path().filename() == "build" &&
      glob_match_any({"lib.linux-*", "temp.linux-*", "lib.win*", "temp.win*", "bdist.*"}, name)) {
    return true;
  }
  std::error_code unreadable;
  return std::ranges::any_of(
      Strings{"pyvenv.cfg", "CMakeCache.txt", "meson-private", "CACHEDIR.TAG", output_mark},
      [&](const std::string& mark) { return fs::exists(folder / mark, unreadable); });
}

// The output folders and the cache, as prefixes of the names in `files`.
Strings own_folders(const store::Tree& files, const fs::path& root) {
  Strings folders{child("", cache_root().lexically_relative(root)) + "/"};
  for (const auto& [name, entry] : files) {
    if (name.ends_with(output_mark))
      folders.push_back(name.substr(0, name.size() - std::string_view(output_mark).size()));
  }
  return folders;
}

bool is_own_file(const std::string& name, const Strings& folders, const std::string& project) {
  return std::ranges::any_of(folders, [&](const std::string& folder) {
    if (!name.starts_with(folder)) return false;
    const bool holds_source = (project + "/").starts_with(folder);
    return !holds_source ||
           glob_match_any({"*.whl", "records/*", "extras/*"}, name.substr(folder.size()));
  });
}

}  // namespace

bool selects(const Strings& patterns, const std::string& project, const std::string& name) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    const std::string full = replace_all(child(project, pattern), "**/", "*");
    return full.empty() || glob_match(full, name) || glob_match(full + "/*", name);
  });
}

Snapshot::Snapshot(const fs::path& project, const SnapshotOptions& options) {
  const fs::path& start =
      !options.root.empty() && is_inside(project, options.root) ? options.root : project;
  auto top = find_work_tree(project);
  if (!top && start != project) top = find_work_tree(start);
  root_ = top.value_or(start);
  project_ = child("", project.lexically_relative(root_));
  hashes_ = std::make_unique<store::FileHashes>(root_);
  if (top) {
    add_repository("", options);
  } else {
    add_folder("", 0);
  }
  for (const std::string& pattern : options.include) add_included(pattern);
  const Strings own = own_folders(files_, root_);
  std::erase_if(files_, [&](const auto& item) {
    return selects(options.exclude, project_, item.first) ||
           is_own_file(item.first + (item.second.kind == Kind::folder ? "/" : ""), own, project_);
  });

  std::vector<store::Tree::value_type*> blobs;
  for (auto& item : files_) {
    if (item.second.is_blob()) blobs.push_back(&item);
  }
  parallel_for(blobs.size(), [&](std::size_t i) {
    blobs[i]->second.content = hashes_->digest(root_ / blobs[i]->first);
  });

  keyed_files_ = files_;
  for (const auto& [path, rest_of] : options.settings_files) {
    const auto entry = keyed_files_.find(child("", path.lexically_relative(root_)));
    if (entry == keyed_files_.end() || !entry->second.is_blob()) continue;
    entry->second.content = rest_of(read_file(path));
    if (entry->second.content.empty()) keyed_files_.erase(entry);
  }
}

void Snapshot::add_repository(const std::string& folder, const SnapshotOptions& options) {
  const fs::path top = folder.empty() ? root_ : root_ / folder;
  Repository repository = read_repository(top);
  if (folder.empty()) commit_ = repository.commit;
  for (const std::string& listed : repository.files) {
    const std::string name = child(folder, listed);
    const bool nested =
        fs::is_directory(fs::symlink_status(root_ / name)) && fs::exists(root_ / name / ".git");
    if (is_inside(root_ / name, cache_root()) && !is_inside(root_, cache_root())) continue;
    if (nested) {
      add_repository(name, options);
    } else {
      add_path(name, 0);
    }
  }
  for (const auto& [path, rest_of] : options.settings_files) {
    const std::string name = child("", path.lexically_relative(top));
    if (!has(repository.files, name) || !fs::is_regular_file(path)) continue;
    const auto staged = ask_git(top, {"cat-file", "blob", ":0:" + name});
    if (staged && rest_of(*staged) == rest_of(read_file(path))) {
      repository.git_files[unchanged_list] += name + '\0';
    }
  }
  for (const auto& [name, content] : repository.git_files)
    git_files_[child(folder, ".git/" + name)] = content;
  git_files_[child(folder, alternates)] = repository.objects.string() + "\n";
  git_objects_.push_back(repository.objects);
}

void Snapshot::add_folder(const std::string& folder, int depth) {
  for (const fs::directory_entry& entry : fs::directory_iterator(root_ / folder)) {
    if (entry.path().filename() != ".git") add_path(child(folder, entry.path().filename()), depth);
  }
}

void Snapshot::add_path(const std::string& name, int depth) {
  const fs::path path = root_ / name;
  if (fs::is_symlink(path)) {
    // A link that stays inside is kept, as a relative one. One that leaves is followed, so that
    // its content is in the key and nothing is written through it.
    std::error_code broken;
    const fs::path target = fs::canonical(path, broken);
    const fs::path text = fs::read_symlink(path);
    if (broken || is_inside(target, root_)) {
      const bool portable = broken || (depth == 0 && text.is_relative() &&
                                       is_inside(path.parent_path() / text, root_));
      files_[name] = {Kind::link, portable ? text : target.lexically_relative(path.parent_path())};
      return;
    }
    if (is_inside(root_, target)) return;  // it would hold itself
    if (++depth > max_link_depth) fail("{}: symbolic links lead through too many folders", path);
  }
  if (fs::is_regular_file(path)) {
    files_[name] = {store::file_kind(path), ""};
  } else if (fs::is_directory(path) && !is_leftover(path)) {
    if (fs::is_empty(path)) files_[name] = {Kind::folder, ""};
    add_folder(name, depth);
  }
}

void Snapshot::add_included(const std::string& pattern) {
  const std::string full = child(project_, pattern);
  const std::size_t wildcard = full.find_first_of("*?[");
  const fs::path start = wildcard == std::string::npos
                             ? fs::path(full)
                             : fs::path(full.substr(0, wildcard)).parent_path();
  if (!is_inside(root_ / start, root_)) fail("source.include: {} is outside {}", pattern, root_);
  if (!fs::is_directory(root_ / start)) return add_path(full, 0);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root_ / start)) {
    const std::string name = child("", entry.path().lexically_relative(root_));
    const bool real_folder = entry.is_directory() && !entry.is_symlink();
    if (!real_folder && !has(split(name, "/"), ".git") && selects({pattern}, project_, name))
      add_path(name, 0);
  }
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
  const std::vector<std::pair<std::string, store::TreeEntry>> entries(files_.begin(), files_.end());
  parallel_for(entries.size(), [&](std::size_t i) {
    const auto& [name, entry] = entries[i];
    if (entry.is_blob() && !store::has_blob(entry.content) &&
        store::put_file(root_ / name) != entry.content) {
      throw Error(fmt::format("{} changed while it was being read", root_ / name), "run again");
    }
  });
  store::Tree tree = files_;
  for (const auto& [name, content] : git_files_)
    tree[name] = {Kind::file, store::put_text(content)};
  return store::save_tree(tree);
}

void restore(const store::Tree& tree, const fs::path& folder, const store::Tree& previous) {
  store::check_out(tree, folder, previous);
  // Innermost first, since a repository looks into its submodules.
  for (auto item = tree.rbegin(); item != tree.rend(); ++item) {
    const std::string& name = item->first;
    if (name.ends_with(alternates))
      revive_repository(folder / name.substr(0, name.size() - alternates.size()));
  }
}

}  // namespace felloe::source
