#include "publish/release.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/file_status.hpp"
#include "base/hash.hpp"
#include "base/os.hpp"
#include "publish/gate.hpp"
#include "recipe/build_json.hpp"
#include "recipe/placeholders.hpp"

namespace felloe::publish {
namespace {

std::string signature_of(const fs::path& path) {
  const auto status = file_status(path);
  return status ? status->signature() : "";
}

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
    Candidate& wheel = find_or_add_candidate(build, record);
    wheel.builds.push_back(build.id);
    if (wheel.file.sha256 != record.wheel.sha256 || wheel.file.sha256 != build.wheel->sha256) {
      throw Error(fmt::format("{} is not the file that the run built: its hash has changed",
                              wheel.file.path),
                  "build again, so that the bytes that go out are scanned and tested");
    }
    for (const std::string& objection : objections_to(build, record, wheel.to.branches))
      release_.objections.push_back(build.id + ": " + objection);
  }

  const Release& release() const { return release_; }

 private:
  fs::path path_of(const std::string& name) const {
    if (leaves_folder(name)) fail("the run record names {}, which is outside {}", name, folder_);
    return folder_ / name;
  }

  // Several builds may share one wheel, as the Pythons of an abi3 wheel do.
  Candidate& find_or_add_candidate(const BuildEntry& build, const BuildRecord& record) {
    const fs::path path = path_of(build.wheel->path);
    for (Candidate& known : release_.wheels) {
      if (known.file.path == path) return known;
    }
    recipe::Build recorded;
    std::set<std::string> accepted;
    within(fmt::format("{} is malformed", path_of(build.record)), [&] {
      recipe::read_settings(record.settings, recorded);
      accepted = accepted_fingerprints(record.findings);
    });
    Candidate wheel{.file = HashedFile::of(path),
                    .branch = record.source.branch,
                    .commit = record.source.commit,
                    .to = destinations(recorded.publish),
                    .accepted = accepted,
                    .symbol_store = settings_.location(recorded.symbol_delivery.store, ""),
                    .symbols = Strings(record.symbols.begin(), record.symbols.end())};
    if (wheel.symbol_store.empty()) wheel.symbol_store = folder_ / "symbols";
    if (wheel.to.channel.empty()) wheel.to.channel = record.channel;
    return release_.wheels.emplace_back(std::move(wheel));
  }

  recipe::Publish destinations(const recipe::Publish& recorded) const {
    return {.index = settings_.location(recorded.index, flags_.index),
            .channel = settings_.text(recorded.channel, flags_.channel),
            .repository = settings_.text(recorded.repository, flags_.repository),
            .symbols = settings_.location(recorded.symbols, flags_.symbols),
            .retention = settings_.text(recorded.retention, flags_.retention),
            .branches = recorded.branches,
            .symbol_branches = recorded.symbol_branches};
  }

  fs::path folder_;
  SettingReader settings_;
  const recipe::Publish& flags_;
  Release release_;
};

}  // namespace

HashedFile HashedFile::of(const fs::path& path) {
  std::string signature = signature_of(path);
  return {path, sha256_of_file(path).hex(), std::move(signature)};
}

void HashedFile::check_unchanged() const {
  if (signature_of(path) != signature && sha256_of_file(path).hex() != sha256)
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
  if (reader.release().wheels.empty() && reader.release().objections.empty())
    throw Error("--only and --skip leave no build", "", ExitCode::usage);
  return reader.release();
}

}  // namespace felloe::publish
