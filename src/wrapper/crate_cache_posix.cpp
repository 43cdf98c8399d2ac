#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/sealed_file.hpp"
#include "wrapper/crate_cache.hpp"
#include "wrapper/job_independent.hpp"

namespace felloe::wrapper {
namespace {

// No path or variable can hold this.
constexpr std::string_view work_mark{"\0", 1};

// An entry is a line with this header, and the files' bytes.
struct KeptFile {
  std::string name, kind;
  std::uint64_t size = 0;
};
FELLOE_FIELDS(KeptFile, name, kind, size)

struct Header {
  DepInfo read;
  std::string variables;  // the digest of the values of those that were read
  std::vector<KeptFile> files;
};
FELLOE_FIELDS(Header, read, variables, files)

void hash_folder(const fs::path& folder, Sha256& hash) {
  std::set<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files.insert(entry.path());
  }
  for (const fs::path& file : files)
    hash.field(file.lexically_relative(folder).string()).field(sha256_of_file(file).hex());
}

}  // namespace

CrateCache::CrateCache(const fs::path& cache, const fs::path& work_folder, const Strings& command,
                       const RustcCall& call, const Variables& variables)
    : work_folder_(work_folder.string()), out_folder_(call.out_folder), variables_(variables) {
  Sha256 key;
  for (const std::string& word : command) key.field(without_work_folder(word));
  // A variable that differs between jobs counts only where rustc reports that the crate read it.
  // The others always count, since a macro can read one without rustc knowing.
  Strings names;
  for (const auto& [name, value] : variables) {
    if (!differs_between_jobs(name)) names.push_back(name);
  }
  key.field(digest_of_variables(names));
  for (const fs::path& file : call.externs) key.field(sha256_of_file(file).hex());
  for (const char* name : {"CARGO_MANIFEST_DIR", "OUT_DIR"}) {
    if (!variables.contains(name) || !fs::is_directory(variables.at(name))) continue;
    hashed_folders_.push_back(fs::canonical(variables.at(name)));
    hash_folder(hashed_folders_.back(), key.field(name));
  }
  entry_ = cache / "ccache" / ("crate-" + key.finish().hex());
}

std::string CrateCache::without_work_folder(std::string_view text) const {
  return replace_all(text, work_folder_, work_mark);
}

std::string CrateCache::digest_of_variables(const Strings& names) const {
  Sha256 hash;
  for (const std::string& name : names) {
    hash.field(name);
    hash.field(variables_.contains(name) ? "=" + without_work_folder(variables_.at(name)) : "");
  }
  return hash.finish().hex();
}

std::vector<Artifact> CrateCache::unpack(std::string_view entry) const {
  const auto parts = split_once(entry, "\n");
  if (!parts) return {};
  auto header = parse_json(parts->first, entry_.string()).get<Header>();
  if (header.variables != digest_of_variables(header.read.variables)) return {};
  for (std::string& file : header.read.files) file = replace_all(file, work_mark, work_folder_);

  std::vector<Artifact> artifacts;
  std::string_view rest = parts->second;
  for (const KeptFile& kept : header.files) {
    const fs::path file = out_folder_ / kept.name;
    if (kept.kind == "dep-info") {
      write_file(file, dep_info_text(file, header.read, variables_));
    } else {
      write_file(file, rest.substr(0, kept.size), 0755);
    }
    rest = rest.substr(kept.size);
    artifacts.push_back({file, kept.kind});
  }
  return artifacts;
}

std::vector<Artifact> CrateCache::restore() const {
  const auto entry = read_sealed(entry_);
  if (!entry) return {};
  // Pruning takes the entries first whose time is oldest.
  std::error_code not_owner;
  fs::last_write_time(entry_, fs::file_time_type::clock::now(), not_owner);
  return unpack(*entry);
}

void CrateCache::keep(const std::vector<Artifact>& artifacts, const DepInfo& read) const {
  Header header{.read = {.variables = read.variables},
                .variables = digest_of_variables(read.variables)};
  for (const std::string& file : read.files) {
    const fs::path real = fs::weakly_canonical(fs::absolute(file));
    const auto holds = [&](const fs::path& folder) { return is_inside(real, folder); };
    if (std::ranges::none_of(hashed_folders_, holds)) return;
    header.read.files.push_back(without_work_folder(file));
  }
  std::string contents;
  for (const Artifact& artifact : artifacts) {
    const std::string bytes = artifact.kind == "dep-info" ? "" : read_file(artifact.file);
    if (contains(bytes, work_folder_)) return;
    header.files.push_back({artifact.file.filename().string(), artifact.kind, bytes.size()});
    contents += bytes;
  }
  contents.insert(0, compact_json(header) + "\n");
  write_sealed(entry_, contents);
}

}  // namespace felloe::wrapper
