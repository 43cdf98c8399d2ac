// A folder as a value. Stored, it is one blob of NUL-separated fields: a version, then kind,
// content and path for each entry in order. Times and owners are not kept.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/format.hpp"
#include "base/text.hpp"

namespace felloe::store {

struct TreeEntry {
  enum class Kind : char { file = 'f', program = 'x', link = 'l', folder = 'd' };
  Kind kind = Kind::file;
  std::string content;  // a blob's digest, or a link's target

  bool is_blob() const { return kind == Kind::file || kind == Kind::program; }
  bool operator==(const TreeEntry&) const = default;
};

// By relative path, with forward slashes.
using Tree = std::map<std::string, TreeEntry>;

std::string tree_digest(const Tree& tree);
std::string save_tree(const Tree& tree);
Tree load_tree(const std::string& digest);
// Stores one tree with the entries of all these. Empty digests are passed over, and the result is
// empty where there are only such.
std::string merge_trees(const Strings& digests);
// Whether the tree and all of its blobs are in the store.
bool has_tree(const std::string& digest);

// The digests of the tree's blobs, without duplicates.
std::vector<std::string> blobs_of(const Tree& tree);

TreeEntry::Kind file_kind(const fs::path& file);
// Stores the file, link or whole folder at `path` under `name`; an empty name is the tree's root.
void add_to_tree(Tree& tree, const fs::path& path, const std::string& name);
// The same with links replaced by what they lead to. A relative link that stays in its own folder
// is kept as a link, and so is a broken one.
void add_following_links(Tree& tree, const fs::path& path, const std::string& name);

// Makes `folder` hold the tree. Files that are right already keep their times, and all others get
// the same new one, so that make sees exactly what changed. Entries of `previous` that the tree
// lacks are removed; other files stay.
void check_out(const Tree& tree, const fs::path& folder, const Tree& previous = {});

}  // namespace felloe::store
