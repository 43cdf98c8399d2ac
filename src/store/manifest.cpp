// Three fields a file, each ended by a NUL: its name, its size and time, and its content's digest.
// The digest of all that comes last.
#include "store/manifest.hpp"

#include "base/file.hpp"
#include "base/file_status.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"

namespace felloe::store {
namespace {

constexpr std::string_view end_of_field{"\0", 1};
constexpr std::string_view link_stamp = "link";

std::string stamp_of(const fs::path& file) {
  const auto status = file_status(file);
  return status ? fmt::format("{} {}", status->size, status->modified) : "";
}

void save(const fs::path& manifest, const Strings& fields) {
  const std::string text = join(fields, end_of_field) + '\0';
  write_file(manifest, text + sha256(text).hex());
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
      extend(fields, {name, stamp_of(file), sha256_of_file(file).hex()});
    }
  }
  save(manifest, fields);
}

bool matches_manifest(const fs::path& folder, const fs::path& manifest) {
  if (!fs::is_regular_file(manifest)) return false;
  const std::string text = read_file(manifest);
  const std::size_t end = text.rfind('\0');
  if (end == std::string::npos || sha256(text.substr(0, end + 1)).hex() != text.substr(end + 1))
    return false;
  Strings fields = split(text.substr(0, end), end_of_field);
  bool restamped = false;
  for (std::size_t i = 0; i + 2 < fields.size(); i += 3) {
    const fs::path file = folder / fields[i];
    std::error_code absent;
    if (fields[i + 1] == link_stamp) {
      if (!fs::is_symlink(file, absent) || fs::read_symlink(file).string() != fields[i + 2])
        return false;
    } else if (const std::string stamp = stamp_of(file); stamp != fields[i + 1]) {
      if (!fs::is_regular_file(file, absent) || sha256_of_file(file).hex() != fields[i + 2])
        return false;
      fields[i + 1] = stamp;  // as after a CI service has restored the cache
      restamped = true;
    }
  }
  if (restamped) save(manifest, fields);
  return true;
}

}  // namespace felloe::store
