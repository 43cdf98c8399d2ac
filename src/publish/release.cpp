#include "publish/release.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/file_status.hpp"
#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/os.hpp"
#include "recipe/placeholders.hpp"

namespace felloe::publish {
namespace {

std::string signature_of(const fs::path& path) {
  const auto status = file_status(path);
  return status ? status->signature() : "";
}

Json read_record(const fs::path& path) {
  Json record = read_json(path);
  if (!record.is_object() || record.value("format", 0) != 1)
    fail("{} is not a record of format 1", path);
  return record;
}

// "cu129" for manylinux_2_28_x86_64-cuda12.9, and "cpu-avx2" for manylinux_2_28_x86_64-avx2.
std::string default_channel(const std::string& variant, const std::string& accelerator) {
  Strings labels = split(variant, "-");
  std::erase(labels, accelerator);
  labels.at(0) = accelerator.starts_with("cuda")
                     ? "cu" + replace_all(accelerator.substr(4), ".", "")
                     : accelerator;
  return join(labels, "-");
}

// The keys of a build record, as this machine reads them.
class Keys {
 public:
  Keys(const Json& recipe, const fs::path& folder)
      : recipe_(recipe), folder_(fs::is_directory(folder) ? folder : fs::current_path()) {}

  std::string text(const char* key, const std::string& flag) const {
    if (!flag.empty()) return flag;
    return recipe::fill_outside(recipe_.value(key, ""), folder_);
  }

  std::string place(const char* key, const std::string& flag) const {
    std::string given = text(key, flag);
    if (given.empty() || contains(given, "://")) return given;
    return (flag.empty() ? folder_ / given : fs::absolute(given)).lexically_normal();
  }

  Strings list(const char* key) const { return recipe_.value(key, Strings()); }

 private:
  const Json& recipe_;
  fs::path folder_;
};

class Reader {
 public:
  Reader(const fs::path& folder, const Json& run, const recipe::Publish& flags)
      : folder_(folder),
        recipe_folder_(run.value("recipe_folder", "")),
        flags_(flags),
        release_{run.at("run").text()} {}

  void add(const Json& build) {
    const std::string id = build.at("id").text();
    if (!build.contains("wheel") || !build.contains("record")) {
      const std::string result = build.at("result").text();
      const Strings cause = split_lines(build.value("error", build.value("reason", "")));
      object(id, (result == "failed"    ? "it failed"
                  : result == "running" ? "it is still running"
                                        : "it was " + result) +
                     (cause.empty() ? "" : ": " + cause[0]));
      return;
    }
    const Json record = read_record(inside(build.at("record").text()));
    Candidate& wheel = candidate(build, record);
    wheel.builds.push_back(id);
    if (wheel.file.sha256 != record.at("wheel").value("sha256", "") ||
        wheel.file.sha256 != build.value("sha256", "")) {
      throw Error(fmt::format("{} is not the file that the run built: its hash has changed",
                              wheel.file.path),
                  "build again, so that the bytes that go out are scanned and tested");
    }
    if (!record.value("scanned", false)) object(id, "it has not been scanned");
    judge_tests(id, record.at("tests"), build.value("reason", ""));
    if (!wheel.to.branches.empty() && !glob_match_any(wheel.to.branches, wheel.branch)) {
      object(id, fmt::format("it was built from {}, and publish.branches has {}",
                             wheel.branch.empty() ? "no branch" : "the branch " + wheel.branch,
                             join(wheel.to.branches, ", ")));
    }
  }

  const Release& release() const { return release_; }

 private:
  void object(const std::string& id, const std::string& why) {
    release_.objections.push_back(id + ": " + why);
  }

  fs::path inside(const std::string& name) const {
    if (leaves_folder(name)) fail("the run record names {}, which is outside {}", name, folder_);
    return folder_ / name;
  }

  // A failure counts whichever Python it came with.
  void judge_tests(const std::string& id, const Json& tests, const std::string& reason) {
    bool passed = false;
    for (const Json& test : tests) {
      const std::string build = test.at("build").text();
      const std::string result = test.at("result").text();
      passed |= build == id && result == "passed";
      if (result != "failed") continue;
      object(id, build == id ? "its test failed" : "its wheel failed the test of " + build);
      return;
    }
    if (!passed) object(id, reason.empty() ? "it has not been tested" : "it is pending: " + reason);
  }

  Candidate& candidate(const Json& build, const Json& record) {
    const fs::path path = inside(build.at("wheel").text());
    for (Candidate& known : release_.wheels) {
      if (known.file.path == path) return known;
    }
    const Keys keys(record.at("recipe"), recipe_folder_);
    Candidate wheel{.file = HashedFile::of(path),
                    .branch = record.at("source").at("branch").text(),
                    .commit = record.at("source").at("commit").text(),
                    .to = {.index = keys.place("publish.index", flags_.index),
                           .channel = keys.text("publish.channel", flags_.channel),
                           .repository = keys.text("publish.repository", flags_.repository),
                           .symbols = keys.place("publish.symbols", flags_.symbols),
                           .retention = keys.text("publish.retention", flags_.retention),
                           .branches = keys.list("publish.branches"),
                           .symbol_branches = keys.list("publish.symbol-branches")},
                    .symbol_store = keys.place("symbols.store", ""),
                    .symbols = record.value("symbols", Strings())};
    if (wheel.symbol_store.empty()) wheel.symbol_store = folder_ / "symbols";
    if (wheel.to.channel.empty()) {
      wheel.to.channel = default_channel(
          build.at("variant").text(), record.at("recipe").at("matrix").value("accelerator", "cpu"));
    }
    for (const Json& finding : record.at("findings")) {
      if (finding.value("state", "open") != "open")
        wheel.accepted.insert(finding.value("fingerprint", ""));
    }
    return release_.wheels.emplace_back(std::move(wheel));
  }

  fs::path folder_, recipe_folder_;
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
  const fs::path path = folder / "records/run.json";
  if (!fs::is_regular_file(path)) {
    throw Error(fmt::format("there is no {}", path),
                "name the output folder of `felloe build`; `felloe index` takes loose wheels");
  }
  try {
    const Json run = read_record(path);
    Reader reader(folder, run, flags);
    for (const Json& build : run.at("builds")) {
      if (selection.admits(build.at("id").text())) reader.add(build);
    }
    if (reader.release().wheels.empty() && reader.release().objections.empty())
      throw Error("--only and --skip leave no build", "", ExitCode::usage);
    return reader.release();
  } catch (const Error& error) {
    fail("{} or a build record that it names is malformed: {}", path, error.what());
  }
}

}  // namespace felloe::publish
