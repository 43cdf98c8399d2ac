#include "jobs/prepared_source.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"
#include "jobs/downloads.hpp"
#include "recipe/placeholders.hpp"
#include "source/git.hpp"
#include "source/snapshot.hpp"
#include "store/blobs.hpp"
#include "store/cache.hpp"
#include "store/leases.hpp"
#include "store/tree.hpp"

namespace felloe::jobs {
namespace {

// git goes first, since it understands renames and binary changes. `patch` accepts moved lines.
void apply_patch(const fs::path& patch, const fs::path& top) {
  log_stage(fmt::format("applying {}", patch.filename()));
  Command git = source::git_command(top, {"apply", "--whitespace=nowarn", patch});
  (*git.variables)["GIT_CEILING_DIRECTORIES"] = top.parent_path();
  if (find_program("git") && run_logged(git).ok()) return;
  const Command classic{
      {"patch", "-p1", "--forward", "--batch", "--no-backup-if-mismatch", "--input", patch},
      std::nullopt,
      top};
  if (!find_program("patch") || !run_logged(classic).ok())
    fail("the patch {} does not apply", patch);
}

}  // namespace

std::string prepare_source(const std::string& tree, const SourceInput& source,
                           const fs::path& recipe_folder, bool offline) {
  const recipe::SourceChanges& changes = source.changes;
  if (changes.empty()) return tree;
  Sha256 key;
  key.field(tree).field(source.project);
  for (const recipe::Options& download : changes.downloads) {
    for (const auto& [name, values] : download) key.field(name).field(join(values, "\n"));
  }
  for (const std::string& patch : changes.patches)
    key.field(read_file(recipe_folder / recipe::fill_outside(patch, recipe_folder)));
  const fs::path entry = cache_entry("sources", "prepared-" + store::short_key(key.finish().hex()));
  const FileLock alone = FileLock::acquire(entry_lock_path(entry));
  if (std::string known = fs::exists(entry) ? read_file(entry) : "";
      known.size() == 64 && store::has_tree(known))
    return known;

  // The files of .git folders are stored in a form of their own, so they are carried over as they
  // are.
  store::Tree files = store::load_tree(tree);
  store::Tree prepared;
  for (const auto& item : files) {
    if (contains("/" + item.first, "/.git/")) prepared.insert(item);
  }
  std::erase_if(files, [&](const auto& item) { return prepared.contains(item.first); });
  const TempDir scratch(cache_root() / "work");
  const fs::path top = scratch.path() / "source";
  store::check_out(files, top);
  for (const recipe::Options& download : changes.downloads)
    add_download(download, {top, top / source.project, recipe_folder}, offline);
  for (const std::string& patch : changes.patches)
    apply_patch(recipe_folder / recipe::fill_outside(patch, recipe_folder), top);
  store::add_to_tree(prepared, top, "");
  source::note_changes(files, prepared);
  std::string digest = store::save_tree(prepared);
  write_file(entry, digest);
  return digest;
}

store::Tree selected_files(const std::string& prepared_tree, const std::string& original_tree,
                           const SourceInput& source) {
  const store::Tree original = store::load_tree(original_tree);
  store::Tree tree = store::load_tree(prepared_tree);
  std::erase_if(tree, [&](const auto& item) {
    const bool was_added = !original.contains(item.first);  // by a patch or a download
    const bool is_selected = source.patterns.empty() || was_added ||
                             source::selects(source.patterns, source.project, item.first);
    return !is_selected || is_in_repository_folder(item.first);
  });
  return tree;
}

bool is_in_repository_folder(const std::string& name) {
  return has(split(name, "/"), ".git");
}

}  // namespace felloe::jobs
