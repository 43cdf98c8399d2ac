#include "publish/publication.hpp"

#include "base/console.hpp"
#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/json.hpp"
#include "base/log.hpp"
#include "base/secret.hpp"
#include "publish/pages.hpp"
#include "publish/symbol_server.hpp"
#include "recipe/values.hpp"

namespace felloe::publish {
namespace {

void check_objections(const Release& release, const std::optional<std::string>& reason) {
  if (reason && trim(*reason).empty())
    throw Error("--override needs a reason", "it goes into the record", ExitCode::usage);
  if (release.objections.empty()) return;
  if (!reason || release.files.empty()) {
    throw Error(mask_secrets(fmt::format("the run {} cannot be published\n  {}", release.run,
                                         join(release.objections, "\n  "))),
                release.files.empty()
                    ? "it has no wheel"
                    : "`felloe test` runs pending tests, --skip leaves builds out, and --override "
                      "REASON publishes the wheels that there are");
  }
  for (const std::string& objection : release.objections) warn("overridden: " + objection);
}

void check_index_rules(const Release& release, const std::vector<scan::Exclusion>& exclusions) {
  const Strings faults = index_faults(release, exclusions);
  if (faults.empty()) return;
  throw Error("the index rules do not pass, so nothing is published\n  " + join(faults, "\n  "),
              "where a private index takes this, accept it with --exclude 'RULE:*:REASON' or in "
              "scan.exclude; publish.size-limit or --size-limit names a raised limit");
}

std::string index_root(const recipe::Publish& to) {
  const Strings parts = split(to.channel, "/");
  if (has(parts, "") || has(parts, ".."))
    throw Error(fmt::format("\"{}\" cannot be a channel", to.channel), "", ExitCode::usage);
  if (to.channel == ".") return to.index;
  return to.index + (to.index.ends_with('/') ? "" : "/") + to.channel;
}

std::optional<std::string> artifact_root(const Candidate& artifact) {
  const recipe::Publish& to = artifact.to;
  if (to.artifacts.empty() && to.index.empty()) return std::nullopt;
  const std::string top = to.artifacts.empty() ? to.index : to.artifacts;
  return fmt::format("{}{}{}{}", top, top.ends_with('/') ? "" : "/",
                     to.artifacts.empty() ? "artifacts/" : "", artifact.folder);
}

class Publisher {
 public:
  Publisher(const Release& release, const PublicationOptions& options) : options_(options) {
    record_["format"] = 1;
    record_["run"] = release.run;
    record_["felloe"] = felloe_version();
    record_["time"] = time_text_now();
    for (const char* name : {"USER", "BUILD_REQUESTEDFOR", "GITHUB_ACTOR"}) {
      if (const auto user = variable(name)) record_["user"] = *user;
    }
    record_["state"] = "planned";
    record_["override"] = nullptr;
    if (options.override_reason) {
      record_["override"]["reason"] = *options.override_reason;
      record_["override"]["objections"] = release.objections;
    }
    for (const scan::Exclusion& exclusion : options.exclusions)
      record_["exclusions"].push_back(
          join({exclusion.rule, exclusion.path, exclusion.reason}, ":"));
    for (const Candidate& wheel : release.files) plan(wheel);
  }

  Publication run() {
    if (!options_.dry_run) {
      keep("started");
      for (const auto& [place, server] : symbols_) server.send();
      for (const auto* kind : {&artifacts_, &indexes_, &repositories_}) {
        for (const auto& [place, destination] : *kind) {
          log_line("publishing to " + place);
          destination->send();
        }
      }
      keep("done");
    }
    for (const auto& [place, server] : symbols_) {
      const Strings expired = server.prune(options_.dry_run);
      if (expired.empty()) continue;
      text_ += fmt::format("{} the expired symbols of {} from {}\n",
                           options_.dry_run ? "would remove" : "removed",
                           count_of(expired.size(), "binary", "binaries"), place);
    }
    return {text_, pretty_json(mask_texts(record_))};
  }

 private:
  void plan(const Candidate& wheel) {
    const recipe::Publish& to = wheel.to;
    Json& entry = record_[name_of(wheel.kind) + "s"].append();
    entry["name"] = wheel.file.name();
    entry["sha256"] = wheel.file.sha256;
    entry["builds"] = wheel.builds;
    entry["commit"] = wheel.commit;
    entry["branch"] = wheel.branch;
    const auto add = [&](const char* kind, Destination& destination) {
      const bool present = destination.plan(wheel.file);
      entry[kind]["place"] = destination.place();
      entry[kind]["was_there"] = present;
      if (told_.emplace(wheel.file.name(), destination.place()).second)
        text_ += describe_step(present, options_.dry_run, wheel.file.name(), destination.place());
    };
    if (wheel.kind == FileKind::artifact) {
      if (const auto root = artifact_root(wheel)) {
        auto& folder = artifacts_[*root];
        if (!folder) folder = open_artifact_folder(*root);
        add("folder", *folder);
      } else {
        warn(wheel.file.name() +
             " is not published, since there is no publish.artifacts or --artifacts");
      }
      return;
    }
    if (!to.index.empty()) {
      auto& index = indexes_[index_root(to)];
      if (!index) index = open_static_index(index_root(to));
      add("index", *index);
    }
    if (!to.repository.empty()) {
      auto& repository = repositories_[to.repository];
      if (!repository) repository = open_repository(to.repository, options_.repository);
      add("repository", *repository);
    }
    if (to.index.empty() && to.repository.empty())
      warn(wheel.file.name() + " has neither an index nor a repository");
    if (!to.symbols.empty() && !wheel.symbols.empty() && plan_symbols(wheel))
      entry["symbols"]["place"] = to.symbols;
  }

  bool plan_symbols(const Candidate& wheel) {
    const recipe::Publish& to = wheel.to;
    if (!to.symbol_branches.empty() && !glob_match_any(to.symbol_branches, wheel.branch)) {
      text_ += fmt::format("the symbols of {} stay: its branch is not in publish.symbol-branches\n",
                           wheel.file.name());
      return false;
    }
    std::optional<double> seconds;
    if (!to.retention.empty()) seconds = recipe::parse_duration(to.retention);
    SymbolServer& server = symbols_.try_emplace(to.symbols, to.symbols).first->second;
    for (const std::string& entry : wheel.symbols) server.plan(wheel.symbol_store, entry, seconds);
    text_ +=
        describe_step(false, options_.dry_run, "the symbols of " + wheel.file.name(), to.symbols);
    return true;
  }

  void keep(const char* state) {
    record_["state"] = state;
    options_.keep(name_, pretty_json(mask_texts(record_)));
  }

  const PublicationOptions& options_;
  std::string name_ =
      fmt::format("{}-{}.json", replace_all(time_text_now(), ":", ""), unique_name());
  std::map<std::string, std::unique_ptr<Destination>> artifacts_, indexes_, repositories_;
  std::map<std::string, SymbolServer> symbols_;
  std::set<std::pair<std::string, std::string>> told_;  // variants may share a file and a place
  Json record_;
  std::string text_;
};

}  // namespace

Strings index_faults(const Release& release, const std::vector<scan::Exclusion>& exclusions) {
  scan::ScanOptions options{.fail_on = {"never", "index"}, .exclusions = exclusions};
  scan::check_options(options);
  Strings faults;
  std::set<fs::path> seen;
  for (const Candidate& one : release.files) {
    if (one.to.repository.empty() || one.kind == FileKind::artifact) continue;
    if (!seen.insert(one.file.path).second) continue;
    const auto limit = parse_number(one.to.size_limit);
    options.size_limit = limit ? *limit << 20 : scan::ScanOptions{}.size_limit;
    for (const scan::Finding& finding : one.kind == FileKind::sdist
                                            ? scan::check_sdist(one.file.path, options)
                                            : scan::scan_wheel(one.file.path, options).findings) {
      if (!finding.blocking || one.accepted.contains(finding.fingerprint)) continue;
      const auto fault = fmt::format("{}: {}: {}", one.file.name(), finding.rule, finding.message);
      // A site with only a private index may be unable to fetch the libraries that PyPI checks
      // with.
      if (finding.rule == "FE3013" && !has({"pypi", "testpypi"}, one.to.repository)) {
        warn(fault);
      } else {
        faults.push_back(fault);
      }
    }
  }
  return faults;
}

Publication publish_release(const Release& release, const PublicationOptions& options) {
  for (const std::string& warning : release.warnings) warn(warning);
  check_objections(release, options.override_reason);
  bool goes_anywhere = false;
  for (const Candidate& wheel : release.files)
    goes_anywhere |=
        !(wheel.to.index + wheel.to.repository + wheel.to.symbols + wheel.to.artifacts).empty();
  if (!goes_anywhere) {
    throw Error("there is no index or repository to publish to",
                "give --index or --repository, or build with publish.index or publish.repository",
                ExitCode::usage);
  }
  check_index_rules(release, options.exclusions);
  return Publisher(release, options).run();
}

std::string describe_step(bool present, bool dry_run, const std::string& name,
                          const std::string& place) {
  if (present) return fmt::format("{} is already in {}\n", name, place);
  return fmt::format("{} {} to {}\n", dry_run ? "would publish" : "published", name, place);
}

}  // namespace felloe::publish
