#include "jobs/bytecode.hpp"

#include "base/glob.hpp"
#include "base/hash.hpp"
#include "base/sealed_file.hpp"
#include "store/cache.hpp"
#include "store/sharing.hpp"
#include "wheel/record.hpp"

namespace felloe::jobs {
namespace {

struct Distribution {
  Variables sources;  // RECORD's hash of each, by path
  fs::path entry;     // a line of JSON with the size of each file by path, and then their bytes
};

// Nothing where it came from no index, or its installer made bytecode, as pip does.
std::optional<Distribution> read_distribution(const fs::path& info, const std::string& project) {
  if (fs::exists(info / "direct_url.json")) return std::nullopt;
  Distribution distribution;
  bool has_bytecode = false;
  wheel::read_record(read_file(info / "RECORD"), [&](const wheel::RecordRow& row) {
    has_bytecode = has_bytecode || row.path.ends_with(".pyc");
    if (row.path.ends_with(".py") && !row.path.starts_with("../"))
      distribution.sources[row.path] = row.hash;
  });
  if (has_bytecode || distribution.sources.empty()) return std::nullopt;

  // A build may copy a package's folder into its wheel, so no other project may add to it.
  Sha256 key;
  key.field(project).field(info.parent_path().parent_path().filename().string());
  for (const auto& [path, hash] : distribution.sources) key.field(path).field(hash);
  distribution.entry = cache_entry("downloads", "bytecode-" + key.finish().hex().substr(0, 32));
  return distribution;
}

using Action = void (*)(const Distribution&, const fs::path& site_packages);

void for_each_distribution(const fs::path& site_packages, const Resources& resources,
                           Action action) {
  const auto& source = resources.placement.source;
  if (!source) return;
  for (const std::string& info : find_matches(site_packages, "*.dist-info")) {
    try {
      if (const auto distribution = read_distribution(site_packages / info, source->project_name))
        action(*distribution, site_packages);
    } catch (const std::exception&) {
      // Python then compiles these sources, as it would without a cache.
    }
  }
}

using Sizes = std::map<std::string, std::size_t>;

void restore(const Distribution& distribution, const fs::path& site_packages) {
  const auto content = read_sealed(distribution.entry);
  // Like uv's cache, it is code that no other user may supply.
  if (!content || !store::is_own(distribution.entry)) return;
  touch_entry(distribution.entry);
  auto [header, rest] = split_once(*content, "\n").value();
  for (const auto& [path, size] : parse_json(header, distribution.entry.string()).get<Sizes>()) {
    if (!fs::exists(site_packages / path)) write_file(site_packages / path, rest.substr(0, size));
    rest = rest.substr(size);
  }
}

// Python's own files, for the sources that are still as they were installed.
Variables read_bytecode(const Distribution& distribution, const fs::path& site_packages) {
  std::set<fs::path> folders;
  for (const auto& [path, hash] : distribution.sources)
    folders.insert(fs::path(path).parent_path());

  Variables files;
  for (const fs::path& folder : folders) {
    std::error_code absent;
    for (const auto& file :
         fs::directory_iterator(site_packages / folder / "__pycache__", absent)) {
      // The name is MODULE.TAG.pyc. Those who rewrite the code, such as pytest, add more dots.
      const std::string name = file.path().filename().string();
      const Strings parts = split(name, ".");
      if (parts.size() != 3 || parts[2] != "pyc") continue;
      const auto source = distribution.sources.find((folder / (parts[0] + ".py")).string());
      if (source != distribution.sources.end() &&
          source->second == wheel::record_hash(sha256_of_file(site_packages / source->first))) {
        files[(folder / "__pycache__" / name).string()] = read_file(file.path());
      }
    }
  }
  return files;
}

void keep(const Distribution& distribution, const fs::path& site_packages) {
  Sizes sizes;
  std::string content;
  for (const auto& [path, bytes] : read_bytecode(distribution, site_packages)) {
    sizes[path] = bytes.size();
    content += bytes;
  }
  content.insert(0, compact_json(sizes) + "\n");
  if (!sizes.empty() && read_sealed(distribution.entry) != content)
    write_sealed(distribution.entry, content);
}

}  // namespace

void restore_bytecode(const fs::path& site_packages, const Resources& resources) {
  if (!resources.attempt.afresh && !resources.attempt.retry)
    for_each_distribution(site_packages, resources, restore);
}

void keep_bytecode(const fs::path& site_packages, const Resources& resources) {
  for_each_distribution(site_packages, resources, keep);
}

}  // namespace felloe::jobs
