#include "source/listing.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/glob.hpp"
#include "base/open_folder.hpp"
#include "source/output_folder.hpp"
#include "store/cache.hpp"

namespace felloe::source {
namespace {

using Kind = store::TreeEntry::Kind;
constexpr int most_links_followed = 8;

// setuptools packs whatever lies in these folders, and takes what it finds there as up to date.
bool is_left_by_setuptools(const fs::path& folder) {
  const std::string name = folder.filename().string();
  if (name == "_skbuild") return true;
  if (folder.parent_path().filename() != "build") return false;
  // build/bdist.* shows that setuptools ran here, so build/lib is its output.
  if (name == "lib") return !find_matches(folder.parent_path(), "bdist.*").empty();
  return glob_match_any({"lib.linux-*", "temp.linux-*", "lib.win*", "temp.win*", "bdist.*"}, name);
}

// Objects that an earlier build left could be taken as up to date, and end up in the wheel.
bool is_left_by_build(const fs::path& folder) {
  if (has({".git", "__pycache__", ".tox", ".nox"}, folder.filename().string())) return true;
  if (is_left_by_setuptools(folder)) return true;
  std::error_code unreadable;
  return std::ranges::any_of(
      Strings{"pyvenv.cfg", "CMakeCache.txt", "meson-private", "CACHEDIR.TAG"},
      [&](const std::string& mark) { return fs::exists(folder / mark, unreadable); });
}

// Tells which of the files that git lists are the remains of an earlier build.
class BuildRemains {
 public:
  BuildRemains(fs::path top, const Repository& repository)
      : top_(std::move(top)),
        untracked_(repository.untracked.begin(), repository.untracked.end()) {}

  // A tracked folder that only looks like a build's may be a test's data, and so it stays.
  bool holds(const std::string& name) {
    const bool is_untracked = untracked_.contains(name);
    for (std::size_t end = name.find('/'); end != std::string::npos;
         end = name.find('/', end + 1)) {
      const std::string folder = name.substr(0, end);
      auto& known = is_untracked ? for_untracked_ : for_tracked_;
      if (!known.contains(folder)) {
        known[folder] = is_untracked
                            ? is_left_by_build(top_ / folder) || folder.ends_with(".egg-info")
                            : is_left_by_setuptools(top_ / folder);
      }
      if (known[folder]) return true;
    }
    return false;
  }

 private:
  fs::path top_;
  std::set<std::string> untracked_;
  std::map<std::string, bool> for_untracked_, for_tracked_;  // the answer for each folder
};

std::string glob_on_tree(const std::string& project, const std::string& pattern) {
  return replace_all(tree_name(project, pattern), "**/", "*");
}

// A TOML string with the glob that matches `name`.
std::string quoted_glob(const std::string& name) {
  std::string glob;
  for (const char character : name) {
    if (contains("*?[", {&character, 1})) {
      glob += fmt::format("[{}]", character);
    } else if (character == '"' || character == '\\') {
      glob += fmt::format("\\{}", character);
    } else {
      glob += character;
    }
  }
  return '"' + glob + '"';
}

}  // namespace

std::string tree_name(const std::string& folder, const fs::path& name) {
  std::string path = (fs::path(folder) / name).lexically_normal().generic_string();
  if (path.ends_with('/')) path.pop_back();
  return path == "." ? "" : path;
}

bool selects(const Strings& patterns, const std::string& project, const std::string& name) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    const std::string full = glob_on_tree(project, pattern);
    return full.empty() || glob_match(full, name) || glob_match(full + "/*", name);
  });
}

bool is_absence(const std::error_code& error) {
  return error == std::errc::no_such_file_or_directory || error == std::errc::not_a_directory;
}

Listing::Listing(fs::path root, std::string project, Strings exclude, store::FileHashes& hashes)
    : root_(std::move(root)),
      project_(std::move(project)),
      exclude_(std::move(exclude)),
      hashes_(hashes) {
  if (is_inside(cache_root(), root_))
    cache_ = tree_name("", cache_root().lexically_relative(root_));
}

void Listing::refuse_unreadable(const std::string& name, const std::string& message) const {
  const fs::path from_project = (root_ / name).lexically_relative(root_ / project_);
  throw Error(message, fmt::format("make it readable, or add {} to source.exclude",
                                   quoted_glob(from_project.generic_string())));
}

bool Listing::is_excluded(const std::string& name) const {
  return selects(exclude_, project_, name) ||
         (!cache_.empty() && (name + "/").starts_with(cache_ + "/"));
}

bool Listing::is_left_out(const std::string& name) const {
  return is_excluded(name) || is_felloe_output(root_ / name);
}

fs::file_status Listing::status_of(const std::string& name) const {
  std::error_code error;
  const fs::file_status status = fs::symlink_status(root_ / name, error);
  if (error && !is_absence(error))
    refuse_unreadable(name, fmt::format("cannot read {}: {}", root_ / name, error.message()));
  return status;
}

// The names of those that are not left out.
Strings Listing::children(const std::string& folder) const {
  // A glob such as "data/*" excludes all that the folder may hold.
  const bool all_excluded = std::ranges::any_of(exclude_, [&](const std::string& pattern) {
    return pattern.ends_with('*') && glob_match(glob_on_tree(project_, pattern), folder + "/");
  });
  Strings names;
  if (all_excluded && !folder.empty()) return names;
  try {
    for (const fs::directory_entry& entry : fs::directory_iterator(root_ / folder)) {
      const std::string name = tree_name(folder, entry.path().filename());
      if (entry.path().filename() != ".git" && !is_left_out(name)) names.push_back(name);
    }
  } catch (const fs::filesystem_error& error) {
    if (is_absence(error.code())) return {};
    refuse_unreadable(folder, fmt::format("cannot read the folder {}: {}", root_ / folder,
                                          error.code().message()));
  }
  return names;
}

// These keep git out of excluded folders. As git reads them they match no more than they do here,
// since its `*` crosses no slash.
Strings Listing::excludes_for_git(const std::string& folder) const {
  const std::string prefix = folder.empty() ? "" : folder + "/";
  Strings globs;
  for (const std::string& pattern : exclude_) {
    std::string full = tree_name(project_, pattern);
    if (!full.starts_with(prefix) || full.find_first_of("[\\") != std::string::npos) continue;
    if (full.ends_with("/**")) full.pop_back();
    const bool only_content = full.ends_with("/*");
    if (only_content) full.pop_back();
    if (full.size() > prefix.size()) globs.push_back("/" + full.substr(prefix.size()));
  }
  return globs;
}

void Listing::add_repository(const std::string& folder) {
  const Repository& repository = repositories[folder] =
      read_repository(folder.empty() ? root_ : root_ / folder, excludes_for_git(folder));
  BuildRemains remains(root_ / folder, repository);
  // A repository may list a million files, so each folder is asked about only once.
  std::map<std::string, bool> in_output_folder;
  const OpenFolder root(root_);
  for (const std::string& listed : repository.files) {
    const bool is_plain = folder.empty() && !listed.ends_with('/');
    const std::string name = is_plain ? listed : tree_name(folder, listed);
    if (is_excluded(name) || remains.holds(listed)) continue;
    const auto [above, is_new] = in_output_folder.try_emplace(name.substr(0, name.rfind('/') + 1));
    if (is_new) above->second = is_in_output_folder(root_ / above->first);
    if (above->second && is_felloe_output(root_ / name)) continue;
    if (const auto file = root.plain_file(name.c_str())) {
      store::TreeEntry entry{file->is_program ? Kind::program : Kind::file,
                             hashes_.known_digest(file->status).value_or("")};
      files.insert_or_assign(files.end(), name, std::move(entry));
      continue;
    }
    const fs::file_status status = status_of(name);
    std::error_code unreadable;
    if (fs::is_directory(status) && fs::exists(root_ / name / ".git", unreadable)) {
      add_repository(name);
    } else {
      add_path(name, status, 0);
    }
  }
}

void Listing::add_folder(const std::string& folder, int links_followed) {
  for (const std::string& name : children(folder)) add_path(name, status_of(name), links_followed);
}

void Listing::add_path(const std::string& name, fs::file_status status, int links_followed) {
  const fs::path path = root_ / name;
  std::error_code error;
  if (fs::is_symlink(status)) {
    fs::path text;
    try {
      text = fs::read_symlink(path);
    } catch (const fs::filesystem_error&) {
      return;  // it was a link a moment ago
    }
    // A link that stays inside is kept, as a relative one. One that leaves is followed, so that
    // its content is in the key and nothing is written through it.
    const fs::path target = fs::canonical(path, error);
    if (error || is_inside(target, root_)) {
      const bool portable = error || (links_followed == 0 && text.is_relative() &&
                                      is_inside(path.parent_path() / text, root_));
      files[name] = {Kind::link, portable ? text : target.lexically_relative(path.parent_path())};
      return;
    }
    if (is_inside(root_, target)) return;  // it would hold itself
    if (++links_followed > most_links_followed)
      fail("{}: symbolic links lead through too many folders", path);
    status = fs::status(path, error);
  }
  if (fs::is_regular_file(status)) {
    const bool runs = (status.permissions() & fs::perms::owner_exec) != fs::perms::none;
    files[name] = {runs ? Kind::program : Kind::file, ""};
  } else if (fs::is_directory(status) && !is_left_by_build(path)) {
    const Strings names = children(name);
    const bool is_empty = names.empty() && !selects(exclude_, project_, name + "/") &&
                          fs::is_empty(path, error) && !error;
    if (is_empty) files[name] = {Kind::folder, ""};
    for (const std::string& child : names) add_path(child, status_of(child), links_followed);
  }
}

void Listing::add_included(const std::string& pattern) {
  const std::string full = tree_name(project_, pattern);
  const std::size_t wildcard = full.find_first_of("*?[");
  const std::string start = wildcard == std::string::npos
                                ? full
                                : tree_name("", fs::path(full.substr(0, wildcard)).parent_path());
  if (!is_inside(root_ / start, root_)) fail("source.include: {} is outside {}", pattern, root_);
  if (!start.empty() && is_left_out(start)) return;
  std::error_code unreadable;
  if (!fs::is_directory(root_ / start, unreadable)) return add_path(full, status_of(full), 0);
  for (const std::string& name : children(start)) add_matches(name, pattern);
}

void Listing::add_matches(const std::string& name, const std::string& pattern) {
  if (fs::is_directory(status_of(name))) {
    for (const std::string& child : children(name)) add_matches(child, pattern);
  } else if (selects({pattern}, project_, name)) {
    add_path(name, status_of(name), 0);
  }
}

}  // namespace felloe::source
