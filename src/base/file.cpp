#include "base/file.hpp"

#include <random>
#include <system_error>

#include "base/error.hpp"

namespace felloe {
namespace {

void make_folders_writable(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_directory(fs::symlink_status(path, ignored))) return;
  fs::permissions(path, fs::perms::owner_all, fs::perm_options::add, ignored);
  for (const fs::directory_entry& entry : fs::directory_iterator(path, ignored)) {
    make_folders_writable(entry.path());
  }
}

}  // namespace

TempDir::TempDir(const fs::path& parent) : path_(fs::absolute(parent) / ("tmp-" + unique_name())) {
  fs::create_directories(path_);
  fs::permissions(path_, fs::perms::group_write | fs::perms::others_write,
                  fs::perm_options::remove);
}

TempDir::~TempDir() {
  try {
    remove_tree(path_);
  } catch (const std::exception&) {
    // A failure to remove the folder must not replace an exception that is being thrown.
  }
}

void write_file(const fs::path& path, std::string_view content, unsigned mode) {
  AtomicFile file(path, mode);
  file.write(ByteView(content));
  file.commit();
}

void copy_file_atomically(const fs::path& from, const fs::path& to, unsigned mode) {
  write_file(to, MappedFile(from).view().text(), mode);
}

void remove_tree(const fs::path& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (!error) return;
  make_folders_writable(path);
  fs::remove_all(path, error);
  if (error) fail("cannot remove {}: {}", path, error.message());
}

bool is_inside(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_normal().lexically_relative(folder.lexically_normal());
  return !relative.empty() && *relative.begin() != "..";
}

std::string unique_name() {
  std::random_device source;
  return fmt::format("{:08x}{:08x}", source(), source());
}

}  // namespace felloe
