#include "pipeline/prepared_source.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"
#include "pipeline/options.hpp"
#include "recipe/placeholders.hpp"
#include "source/fetch.hpp"
#include "source/git.hpp"
#include "store/blobs.hpp"
#include "store/cache.hpp"
#include "store/leases.hpp"
#include "store/tree.hpp"
#include "tools/download.hpp"

namespace felloe::pipeline {
namespace {

void add_download(const recipe::Options& download, const fs::path& top, const fs::path& project,
                  const fs::path& recipe_folder, bool offline) {
  Strings addresses = download.at("url");
  if (download.contains("mirrors")) extend(addresses, download.at("mirrors"));
  for (std::string& address : addresses) address = recipe::fill_outside(address, recipe_folder);
  const std::string digest = field_of(download, "sha256");
  tools::download_to_store(addresses, digest, offline);

  const fs::path name =
      fs::path(addresses[0].substr(0, addresses[0].find_first_of("?#"))).filename();
  const bool unpacks = field_of(download, "unpack") == "true";
  const std::string to = field_of(download, "to");
  const fs::path place = fs::weakly_canonical(
      project / to / (!unpacks && (to.empty() || to.ends_with('/')) ? name : "."));
  if (!is_inside(place, top)) fail("source.downloads: {} is outside the source", to);
  const fs::path file = unpacks                ? top.parent_path() / "archive" / name
                        : place.has_filename() ? place
                                               : place.parent_path();
  write_file(file, store::open_blob(digest).view().text());
  if (!unpacks) return;
  const TempDir unpacked(top.parent_path());
  source::unpack_sdist(file, unpacked.path());
  // With a place of its own, an archive does not need its one top folder.
  const std::vector<fs::path> tops{fs::directory_iterator(unpacked.path()),
                                   fs::directory_iterator()};
  const bool wrapped =
      !to.empty() && tops.size() == 1 && fs::is_directory(fs::symlink_status(tops[0]));
  store::Tree content;
  store::add_to_tree(content, wrapped ? tops[0] : unpacked.path(), "");
  store::check_out(content, place);
}

// git knows renames and binary changes, and patch forgives moved lines.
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

std::string prepare_source(const std::string& tree, const std::string& project,
                           const recipe::Source& source, const fs::path& recipe_folder,
                           bool offline) {
  if (source.patches.empty() && source.downloads.empty()) return tree;
  Sha256 key;
  key.field(tree).field(project);
  for (const recipe::Options& download : source.downloads) {
    for (const auto& [name, values] : download) key.field(name).field(join(values, "\n"));
  }
  for (const std::string& patch : source.patches)
    key.field(read_file(recipe_folder / recipe::fill_outside(patch, recipe_folder)));
  const fs::path entry = cache_entry("sources", "prepared-" + store::short_key(key.finish().hex()));
  const FileLock alone = FileLock::acquire(entry_lock_path(entry));
  if (std::string known = fs::exists(entry) ? read_file(entry) : "";
      known.size() == 64 && store::has_tree(known))
    return known;

  // Without its repositories, whose files are stored in a form of their own.
  store::Tree files = store::load_tree(tree);
  store::Tree prepared;
  for (const auto& item : files) {
    if (contains("/" + item.first, "/.git/")) prepared.insert(item);
  }
  std::erase_if(files, [&](const auto& item) { return prepared.contains(item.first); });
  const TempDir scratch(cache_root() / "work");
  const fs::path top = scratch.path() / "source";
  store::check_out(files, top);
  for (const recipe::Options& download : source.downloads)
    add_download(download, top, top / project, recipe_folder, offline);
  for (const std::string& patch : source.patches)
    apply_patch(recipe_folder / recipe::fill_outside(patch, recipe_folder), top);
  store::add_to_tree(prepared, top, "");
  std::string digest = store::save_tree(prepared);
  write_file(entry, digest);
  return digest;
}

}  // namespace felloe::pipeline
