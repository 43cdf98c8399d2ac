// Three fields a file, each ended by a NUL: its name, its size and time, and its content's digest.
// The digest of all that comes last.
#include "store/manifest.hpp"

#include <algorithm>
#include <atomic>

#include "base/file.hpp"
#include "base/file_status.hpp"
#include "base/hash.hpp"
#include "base/open_folder.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"

namespace felloe::store {
namespace {

constexpr std::string_view end_of_field{"\0", 1};
constexpr std::string_view link_stamp = "link";

std::string stamp_of(const std::optional<FileStatus>& status) {
  return status ? fmt::format("{} {}", status->size, status->modified) : "";
}

void save(const fs::path& manifest, const Strings& fields) {
  const std::string text = join(fields, end_of_field) + '\0';
  write_file(manifest, text + sha256(text).hex());
}

// The fields stay in the manifest's text, where a NUL ends each.
struct Listed {
  std::string_view name, stamp, content;
  std::string new_stamp;
};

std::vector<Listed> parse(std::string_view list) {
  const auto take = [&] {
    const std::string_view field = list.substr(0, list.find('\0'));
    list = list.substr(field.size() + 1);
    return field;
  };
  std::vector<Listed> files;
  while (list.size() > 1) files.push_back({take(), take(), take()});
  return files;
}

bool is_unharmed(Listed& file, const OpenFolder& folder) {
  if (file.stamp == link_stamp) return folder.target_of(file.name.data()) == file.content;
  const std::string stamp = stamp_of(folder.status_of(file.name.data()));
  if (stamp == file.stamp) return true;
  file.new_stamp = stamp;  // as after a CI service has restored the cache
  const fs::path path = folder.path() / file.name;
  std::error_code absent;
  return fs::is_regular_file(path, absent) && sha256_of_file(path).hex() == file.content;
}

void save_new_stamps(const fs::path& manifest, const std::vector<Listed>& files) {
  if (std::ranges::all_of(files, [](const Listed& file) { return file.new_stamp.empty(); })) return;
  Strings fields;
  for (const Listed& file : files) {
    fields.emplace_back(file.name);
    fields.emplace_back(file.new_stamp.empty() ? file.stamp : file.new_stamp);
    fields.emplace_back(file.content);
  }
  save(manifest, fields);
}

}  // namespace

void write_manifest(const fs::path& folder, const fs::path& manifest) {
  Strings fields;
  fs::create_directories(folder);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const fs::path& file = entry.path();
    const std::string name = file.lexically_relative(folder).generic_string();
    if (entry.is_symlink()) {
      extend(fields, {name, std::string(link_stamp), fs::read_symlink(file).string()});
    } else if (entry.is_regular_file() && file.extension() != ".pyc") {  // Python rewrites those
      extend(fields, {name, stamp_of(file_status(file)), sha256_of_file(file).hex()});
    }
  }
  save(manifest, fields);
}

bool matches_manifest(const fs::path& folder, const fs::path& manifest) {
  if (!fs::is_regular_file(manifest)) return false;
  const std::string whole = read_file(manifest);
  const std::string_view text = whole;
  const std::size_t end = text.rfind('\0');
  if (end == text.npos) return false;
  const std::string_view list = text.substr(0, end + 1);
  if (sha256(list).hex() != text.substr(end + 1)) return false;

  // A job checks some 30,000 files before it starts, so the cores share them.
  constexpr std::size_t batch = 500;
  std::vector<Listed> files = parse(list);
  const OpenFolder open_folder(folder);
  std::atomic<bool> matches = true;
  parallel_for((files.size() + batch - 1) / batch, [&](std::size_t number) {
    const std::size_t end_of_batch = std::min(files.size(), (number + 1) * batch);
    for (std::size_t i = number * batch; i < end_of_batch && matches; ++i) {
      if (!is_unharmed(files[i], open_folder)) matches = false;
    }
  });
  if (matches) save_new_stamps(manifest, files);
  return matches;
}

}  // namespace felloe::store
