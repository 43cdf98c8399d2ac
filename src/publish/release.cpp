#include "publish/release.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/file_status.hpp"
#include "base/glob.hpp"
#include "base/hash.hpp"
#include "base/os.hpp"
#include "provenance/signing.hpp"
#include "publish/gate.hpp"
#include "recipe/build_json.hpp"
#include "recipe/placeholders.hpp"
#include "wheel/release_name.hpp"

namespace felloe::publish {
namespace {

// Gives a recorded setting its meaning on this machine. A flag outranks the setting.
class SettingReader {
 public:
  // The run may have been made on another machine, whose recipe folder is not here.
  explicit SettingReader(const fs::path& recipe_folder)
      : folder_(fs::is_directory(recipe_folder) ? recipe_folder : fs::current_path()) {}

  std::string text(const std::string& setting, const std::string& flag) const {
    return flag.empty() ? recipe::fill_outside(setting, folder_) : flag;
  }

  // A URL, or an absolute folder.
  std::string location(const std::string& setting, const std::string& flag) const {
    std::string given = text(setting, flag);
    if (given.empty() || contains(given, "://")) return given;
    return (flag.empty() ? folder_ / given : fs::absolute(given)).lexically_normal();
  }

 private:
  fs::path folder_;
};

std::set<std::string> accepted_fingerprints(const Json& findings) {
  std::set<std::string> accepted;
  for (const Json& finding : findings) {
    if (finding.value("state", "open") != "open") accepted.insert(finding.value("fingerprint", ""));
  }
  return accepted;
}

class ReleaseReader {
 public:
  ReleaseReader(const fs::path& folder, const RunRecord& run, const recipe::Publish& flags)
      : folder_(folder), settings_(run.recipe_folder), flags_(flags), release_{run.run} {}

  void add(const BuildEntry& build) {
    if (!build.wheel || build.record.empty()) {
      release_.objections.push_back(build.id + ": " + why_there_is_no_wheel(build));
      return;
    }
    const BuildRecord record = read_build_record(path_of(build.record));
    if (!record.leaks.empty()) {
      throw Error(fmt::format("{} cannot be published\n  {}", build.id, join(record.leaks, "\n  ")),
                  "keep the secret out of it, or accept the finding in scan.exclude, and build "
                  "again; --override does not lift this");
    }
    recipe::Build recorded;
    const Candidate wheel = within(fmt::format("{} is malformed", path_of(build.record)), [&] {
      recipe::read_settings(record.settings, recorded);
      return candidate_for(record, recorded);
    });
    const fs::path path = path_of(build.wheel->path);
    add_file(wheel, path, build.id, {record.wheel.sha256, build.wheel->sha256});
    Strings unsigned_files;
    if (provenance::find_attestations(path).empty()) unsigned_files.push_back(record.wheel.name);
    for (const FileRecord& file : record.files) {
      Candidate further = wheel;
      further.kind = file.kind;
      further.symbols.clear();
      const fs::path other =
          path_of((fs::path(build.wheel->path).parent_path() / file.path).generic_string());
      add_file(further, other, build.id, {file.sha256});
      if (provenance::find_attestations(other).empty()) unsigned_files.push_back(file.path);
    }

    Strings objections = objections_to(build, record, recorded);
    if (objections.empty() && record.must_be_signed && !unsigned_files.empty()) {
      objections.push_back(
          fmt::format("its recipe signs, but there is no provenance of {}; `felloe sign` adds it",
                      join(unsigned_files, ", ")));
    }
    for (const std::string& objection : objections)
      release_.objections.push_back(build.id + ": " + objection);
  }

  Release finish() {
    warn_of_other_files();
    std::stable_partition(release_.files.begin(), release_.files.end(),
                          [](const Candidate& one) { return one.kind != FileKind::sdist; });
    use_one_sdist();
    return release_;
  }

 private:
  fs::path path_of(const std::string& name) const {
    if (leaves_folder(name)) fail("the run record names {}, which is outside {}", name, folder_);
    return folder_ / name;
  }

  // All but the file, and the builds that have it.
  Candidate candidate_for(const BuildRecord& record, const recipe::Build& recorded) const {
    const auto [project, version] = wheel::ReleaseName::of_file(record.wheel.name);
    Candidate wheel{.folder = fmt::format("{}/{}/{}", project, version.text(), record.variant),
                    .branch = record.source.branch,
                    .commit = record.source.commit,
                    .to = destinations(recorded.publish),
                    .accepted = accepted_fingerprints(record.findings),
                    .symbol_store = settings_.location(recorded.symbol_delivery.store, ""),
                    .symbols = Strings(record.symbols.begin(), record.symbols.end())};
    if (wheel.symbol_store.empty()) wheel.symbol_store = folder_ / "symbols";
    if (wheel.to.channel.empty()) wheel.to.channel = record.channel;
    return wheel;
  }

  // Several builds may share one file, as the Pythons of an abi3 wheel do. Variants that share an
  // sdist each take it to their own index.
  void add_file(Candidate candidate, const fs::path& path, const std::string& build,
                const Strings& recorded_hashes) {
    auto known = std::ranges::find_if(release_.files, [&](const Candidate& other) {
      const bool has_same_places = other.to.index == candidate.to.index &&
                                   other.to.channel == candidate.to.channel &&
                                   other.to.repository == candidate.to.repository;
      return other.file.path == path && has_same_places;
    });
    if (known == release_.files.end()) {
      candidate.file = HashedFile::of(path);
      known = release_.files.insert(known, std::move(candidate));
    }
    known->builds.push_back(build);
    for (const std::string& hash : recorded_hashes) {
      if (hash == known->file.sha256) continue;
      throw Error(fmt::format("{} is not the file that the run built: its hash has changed", path),
                  "build again, so that the bytes that go out are scanned and tested");
    }
  }

  // Each machine of a matrix makes the sdist, and on Windows its text has other line ends. Wheels
  // were built and tested from each, so any will do.
  void use_one_sdist() {
    std::map<std::string, HashedFile> first;
    for (Candidate& sdist : release_.files) {
      if (sdist.kind != FileKind::sdist) continue;
      const HashedFile& chosen = first.try_emplace(sdist.file.name(), sdist.file).first->second;
      if (chosen.sha256 == sdist.file.sha256) continue;
      release_.warnings.push_back(fmt::format("{} differs from {}, which is published in its place",
                                              sdist.file.path, chosen.path));
      sdist.file = chosen;
    }
  }

  void warn_of_other_files() {
    std::set<fs::path> released;
    for (const Candidate& candidate : release_.files) released.insert(candidate.file.path);
    Strings others;
    for (const fs::directory_entry& top : fs::directory_iterator(folder_)) {
      const std::string name = top.path().filename().string();
      if (has({"records", "symbols", "extras"}, name) || name.starts_with('.')) continue;
      for (const std::string& file :
           top.is_directory() ? find_matches(folder_, name + "/**/*") : Strings{name}) {
        const bool is_provenance = file.ends_with(".intoto.jsonl");
        if (fs::is_regular_file(folder_ / file) && !is_provenance &&
            !released.contains(folder_ / file))
          others.push_back(file);
      }
    }
    std::ranges::sort(others);
    if (others.empty()) return;
    release_.warnings.push_back(
        "these files are not published, since no selected build of the run made them:\n  " +
        join(others, "\n  "));
  }

  recipe::Publish destinations(const recipe::Publish& recorded) const {
    return {.index = settings_.location(recorded.index, flags_.index),
            .channel = settings_.text(recorded.channel, flags_.channel),
            .repository = settings_.text(recorded.repository, flags_.repository),
            .symbols = settings_.location(recorded.symbols, flags_.symbols),
            .retention = settings_.text(recorded.retention, flags_.retention),
            .branches = recorded.branches,
            .symbol_branches = recorded.symbol_branches,
            .tags = recorded.tags,
            .artifacts = settings_.location(recorded.artifacts, flags_.artifacts),
            .size_limit = settings_.text(recorded.size_limit, flags_.size_limit)};
  }

  fs::path folder_;
  SettingReader settings_;
  const recipe::Publish& flags_;
  Release release_;
};

}  // namespace

HashedFile HashedFile::of(const fs::path& path) {
  std::string signature = file_signature(path);
  return {path, sha256_of_file(path).hex(), std::move(signature)};
}

void HashedFile::check_unchanged() const {
  if (file_signature(path) != signature && sha256_of_file(path).hex() != sha256)
    fail("{} has changed since it was checked", path);
}

Release read_release(const fs::path& folder, const recipe::Selection& selection,
                     const recipe::Publish& flags) {
  const fs::path path = run_record_path(folder);
  if (!fs::is_regular_file(path)) {
    throw Error(fmt::format("there is no {}", path),
                "name the output folder of `felloe build`; `felloe index` takes loose wheels");
  }
  const RunRecord run = read_run_record(path);
  ReleaseReader reader(folder, run, flags);
  for (const BuildEntry& build : run.builds) {
    if (selection.allows(build.id)) reader.add(build);
  }
  Release release = reader.finish();
  if (release.files.empty() && release.objections.empty())
    throw Error("--only and --skip leave no build", "", ExitCode::usage);
  return release;
}

}  // namespace felloe::publish
