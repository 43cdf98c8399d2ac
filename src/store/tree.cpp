#include "store/tree.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/file_status.hpp"
#include "base/hash.hpp"
#include "base/os.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "store/blobs.hpp"

namespace felloe::store {
namespace {

using Kind = TreeEntry::Kind;
constexpr std::string_view header = "felloe tree 1";
constexpr std::string_view nul("\0", 1);

std::string encode(const Tree& tree) {
  std::string text(header);
  for (const auto& [path, entry] : tree)
    text +=
        fmt::format("{0}{1}{0}{2}{0}{3}", nul, static_cast<char>(entry.kind), entry.content, path);
  return text;
}

bool is_in_place(const TreeEntry& entry, const fs::path& path) {
  const fs::file_status status = fs::symlink_status(path);
  if (entry.kind == Kind::folder) return fs::is_directory(status);
  if (entry.kind == Kind::link)
    return fs::is_symlink(status) && fs::read_symlink(path) == entry.content;
  return fs::is_regular_file(status) && file_kind(path) == entry.kind &&
         sha256_of_file(path).hex() == entry.content;
}

// Anything that is not a real folder is replaced by one, so nothing is ever written through a link.
void make_folders(const fs::path& root, const fs::path& relative) {
  fs::path path = root;
  for (const fs::path& part : relative) {
    path /= part;
    if (fs::is_directory(fs::symlink_status(path))) continue;
    remove_tree(path);
    fs::create_directory(path);
  }
}

void place(const TreeEntry& entry, const fs::path& path, std::int64_t time) {
  if (is_in_place(entry, path)) return;
  remove_tree(path);
  if (entry.kind == Kind::link) return fs::create_symlink(entry.content, path);
  write_file(path, open_blob(entry.content).view().text(),
             entry.kind == Kind::program ? 0755 : 0644);
  set_modified(path, time);
}

}  // namespace

std::string tree_digest(const Tree& tree) {
  return sha256(encode(tree)).hex();
}

std::string save_tree(const Tree& tree) {
  return put_text(encode(tree));
}

Tree load_tree(const std::string& digest) {
  Strings fields = split(open_blob(digest).view().text(), nul);
  if (fields.size() % 3 != 1 || fields[0] != header) fail("blob {} is not a stored folder", digest);
  Tree tree;
  for (std::size_t i = 1; i < fields.size(); i += 3) {
    const std::string& path = fields[i + 2];
    if (path.empty() || leaves_folder(path)) {
      fail("the stored folder {} names \"{}\", which is not inside it", digest, path);
    }
    tree.insert_or_assign(tree.end(), path,
                          TreeEntry{static_cast<Kind>(fields[i][0]), std::move(fields[i + 1])});
  }
  return tree;
}

Strings blobs_of(const Tree& tree) {
  std::set<std::string> blobs;
  for (const auto& [path, entry] : tree) {
    if (entry.is_blob()) blobs.insert(entry.content);
  }
  return {blobs.begin(), blobs.end()};
}

std::string merge_trees(const Strings& digests) {
  Tree merged;
  for (const std::string& digest : digests) {
    if (!digest.empty()) merged.merge(load_tree(digest));
  }
  return merged.empty() ? "" : save_tree(merged);
}

bool has_tree(const std::string& digest) {
  return has_blob(digest) && std::ranges::all_of(blobs_of(load_tree(digest)), has_blob);
}

Kind file_kind(const fs::path& file) {
  const bool runs = (fs::status(file).permissions() & fs::perms::owner_exec) != fs::perms::none;
  return runs ? Kind::program : Kind::file;
}

void add_to_tree(Tree& tree, const fs::path& path, const std::string& name) {
  const fs::file_status status = fs::symlink_status(path);
  if (fs::is_symlink(status)) {
    tree[name] = {Kind::link, fs::read_symlink(path).string()};
  } else if (fs::is_regular_file(status)) {
    tree[name] = {file_kind(path), put_file(path)};
  } else if (fs::is_directory(status)) {
    if (!name.empty()) tree[name] = {Kind::folder, ""};
    for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
      add_to_tree(tree, entry.path(), (fs::path(name) / entry.path().filename()).generic_string());
    }
  }
}

void add_following_links(Tree& tree, const fs::path& path, const std::string& name) {
  if (!fs::is_directory(path)) return add_to_tree(tree, fs::canonical(path), name);
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
    const std::string child = name + "/" + entry.path().filename().string();
    const bool stays_inside = entry.is_symlink() && fs::read_symlink(entry).is_relative() &&
                              is_inside(path / fs::read_symlink(entry), path);
    if (stays_inside || !entry.exists()) {
      add_to_tree(tree, entry.path(), child);
    } else {
      add_following_links(tree, entry.path(), child);
    }
  }
}

void check_out(const Tree& tree, const fs::path& folder, const Tree& previous) {
  fs::create_directories(folder);
  for (const auto& [path, entry] : previous) {
    if (!tree.contains(path) && entry.kind != Kind::folder) remove_tree(folder / path);
  }
  std::vector<const Tree::value_type*> files;
  fs::path made;
  for (const auto& item : tree) {
    const bool is_folder = item.second.kind == Kind::folder;
    const fs::path needed = is_folder ? fs::path(item.first) : fs::path(item.first).parent_path();
    if (needed != made) make_folders(folder, made = needed);
    if (!is_folder) files.push_back(&item);
  }
  const std::int64_t now = time_now();
  parallel_for(files.size(),
               [&](std::size_t i) { place(files[i]->second, folder / files[i]->first, now); });
}

}  // namespace felloe::store
