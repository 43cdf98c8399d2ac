#include "environment/image_files.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/interrupt.hpp"

namespace felloe::environment {
namespace {

// The OCI image format marks a removed file by an empty one with this in front of its name.
constexpr std::string_view whiteout_prefix = ".wh.";
// A folder with this file replaces the whole folder of the layers below.
constexpr std::string_view opaque_mark = ".wh..wh..opq";

fs::file_status own_status(const fs::path& path) {
  std::error_code absent;
  return fs::symlink_status(path, absent);
}

std::vector<fs::path> children(const fs::path& folder) {
  std::vector<fs::path> found;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder))
    found.push_back(entry.path());
  return found;
}

void apply_whiteouts(const std::vector<fs::path>& entries, const fs::path& folder) {
  for (const fs::path& entry : entries) {
    const std::string name = entry.filename().string();
    if (name == opaque_mark) {
      for (const fs::path& old : children(folder)) remove_tree(old);
    } else if (name.starts_with(whiteout_prefix)) {
      const std::string removed = name.substr(whiteout_prefix.size());
      if (has({"", ".", ".."}, removed)) fail("a layer has the invalid whiteout {}", name);
      remove_tree(folder / removed);
    }
  }
}

// The file of this machine that a container sees at `path`, whose folders are no links.
fs::path backing_file(const fs::path& path, const std::vector<fs::path>& folders,
                      const std::vector<Mount>& mounts) {
  for (auto mount = mounts.rbegin(); mount != mounts.rend(); ++mount) {
    if (path == mount->inside) return fs::weakly_canonical(mount->outside);
    if (is_inside(path, mount->inside))
      return mount->outside / path.lexically_relative(mount->inside);
  }
  for (const fs::path& folder : folders) {
    if (fs::exists(own_status(folder / path.relative_path()))) return folder / path.relative_path();
  }
  return {};
}

}  // namespace

void apply_layer(const fs::path& layer, const fs::path& root) {
  check_interrupt();
  const std::vector<fs::path> entries = children(layer);
  apply_whiteouts(entries, root);
  for (const fs::path& entry : entries) {
    if (entry.filename().string().starts_with(whiteout_prefix)) continue;
    const fs::path destination = root / entry.filename();
    const bool is_folder = fs::is_directory(own_status(entry));
    if (!is_folder || !fs::is_directory(own_status(destination))) remove_tree(destination);
    if (is_folder) {
      fs::create_directories(destination);
      apply_layer(entry, destination);
    } else {
      fs::rename(entry, destination);
    }
  }
}

void open_to_owner(const fs::path& folder) {
  const fs::file_status status = own_status(folder);
  if (!fs::is_directory(status) && !fs::is_regular_file(status)) return;
  const fs::perms needed = fs::is_directory(status) ? fs::perms::owner_all : fs::perms::owner_read;
  const fs::perms wanted = (status.permissions() & fs::perms::all) | needed;
  if (wanted != status.permissions()) fs::permissions(folder, wanted);
  if (!fs::is_directory(status)) return;
  for (const fs::path& entry : children(folder)) open_to_owner(entry);
}

fs::path resolve_inside(const fs::path& path, const std::vector<fs::path>& folders,
                        const std::vector<Mount>& mounts) {
  constexpr int most_links = 40;  // as in Linux
  int links = 0;
  fs::path resolved = "/";
  Strings left = split(path.generic_string(), "/");
  while (!left.empty()) {
    const std::string part = left.front();
    left.erase(left.begin());
    if (part.empty() || part == ".") continue;
    const fs::path next = part == ".." ? resolved.parent_path() : resolved / part;
    const fs::path file = backing_file(next, folders, mounts);
    if (!fs::is_symlink(own_status(file))) {
      resolved = next;
      continue;
    }
    if (++links > most_links) fail("in the image, {} is a loop of links", path);
    const std::string target = fs::read_symlink(file).generic_string();
    if (target.starts_with('/')) resolved = "/";
    const Strings parts = split(target, "/");
    left.insert(left.begin(), parts.begin(), parts.end());
  }
  return resolved;
}

}  // namespace felloe::environment
