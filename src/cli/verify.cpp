#include <algorithm>

#include "base/console.hpp"
#include "base/json.hpp"
#include "cli/command.hpp"
#include "codesign/authenticode.hpp"
#include "provenance/signing.hpp"
#include "wheel/wheel.hpp"

namespace felloe::cli {
namespace {

std::string render(const provenance::Verified& verified) {
  const provenance::Provenance& origin = verified.provenance;
  std::string text =
      fmt::format("{}: {} verified\n", verified.subject.name,
                  verified.subject.name.ends_with(".whl") ? "signature, hash and RECORD"
                                                          : "signature and hash");
  const auto row = [&](std::string_view label, const std::string& value) {
    if (!value.empty()) text += fmt::format("  {:<8} {}\n", label, value);
  };
  row("key", verified.key_id);
  row("builder", origin.builder);
  row("build", origin.build);
  row("source", origin.source);
  row("commit", origin.commit + (origin.dirty ? " with uncommitted changes" : ""));
  return text;
}

Json to_json(const provenance::Verified& verified) {
  const provenance::Provenance& origin = verified.provenance;
  return {{"wheel", verified.subject.name},
          {"verified", true},
          {"sha256", verified.subject.sha256},
          {"attestation", verified.attestation.string()},
          {"key", verified.key_id},
          {"builder", origin.builder},
          {"build", origin.build},
          {"source", origin.source},
          {"commit", origin.commit},
          {"dirty", origin.dirty}};
}

bool is_for_windows(const fs::path& wheel) {
  return wheel.extension() == ".whl" &&
         glob_match_any({"*[-.]win32.*", "*[-.]win_a??64.*"}, wheel.filename().string());
}

class Verify : public Subcommand {
 public:
  About about() const override {
    return {.name = "verify",
            .summary = "Check the signature, the hash and the RECORD of wheels",
            .task = Task::release,
            .example = "felloe verify --key key.pub wheelhouse/*.whl"};
  }

  std::vector<Option> options() override {
    return {
        {"WHEEL", &wheels_, "", "The wheels, sdists or artifacts to check", true},
        {"-k,--key", &keys_, "FILE", "A trusted public key or certificate"},
        {"--attestation", &attestations_, "FILE",
         "The signed statement (default: WHEEL.intoto.jsonl beside the wheel or in records/)"},
        {"--commit", &commit_, "HASH", "Require a build of this commit, with nothing uncommitted"},
        {"--authenticode", &authenticode_, "",
         "Require signed Windows binaries (the default without --key)"},
        {"--authenticode-ca", &anchors_, "FILE",
         "And signers that lead to one of these certificates"},
        {"--authenticode-files", &policy_.files, "GLOB",
         "Which must be signed (default: *.pyd, *.dll and *.exe)"},
        {"--vendor-files", &policy_.vendor_files, "GLOB", "These may have any signer"},
        {"--json", &json_, "", "Print the results as JSON"},
    };
  }

  ExitCode run() override {
    std::vector<provenance::SigningKey> keys;
    for (const std::string& key : keys_) keys.push_back(provenance::SigningKey::read_public(key));
    policy_.anchors.assign(anchors_.begin(), anchors_.end());
    policy_.required = authenticode_ || keys.empty() || !anchors_.empty() || !policy_.files.empty();
    if (keys.empty() &&
        (commit_ || !attestations_.empty() || !std::ranges::all_of(wheels_, is_for_windows))) {
      throw Error("--key is required", "see `felloe verify --help`", ExitCode::usage);
    }

    ExitCode code = ExitCode::success;
    Json results = Json::array();
    for (const fs::path wheel : wheels_) {
      try {
        Json result{{"wheel", wheel.filename().string()}, {"verified", true}};
        std::string text;
        if (!keys.empty()) {
          const provenance::Verified verified = verify(wheel, keys);
          result = to_json(verified);
          text = render(verified);
        }
        if (is_for_windows(wheel)) text += verify_binaries(wheel, result);
        results.push_back(result);
        if (!json_) print(text);
      } catch (const Error& error) {
        if (error.code() == ExitCode::interrupted) throw;
        code = ExitCode::failure;
        results.push_back(
            {{"wheel", wheel.filename().string()}, {"verified", false}, {"error", error.what()}});
        say(describe(error));
      }
    }
    if (json_) print(pretty_json({{"format", 1}, {"wheels", results}}));
    return code;
  }

 private:
  std::string verify_binaries(const fs::path& wheel, Json& result) const {
    const auto files = codesign::verify_binaries(wheel::Wheel::open(wheel), policy_);
    for (const codesign::SignedFile& file : files) {
      result["authenticode"].push_back(
          {{"file", file.member}, {"signer", file.signer}, {"timestamped", file.timestamped}});
    }
    if (files.empty()) return {};
    return fmt::format("{}: Authenticode verified{}\n{}", wheel.filename(),
                       anchors_.empty() ? ", but not the signers (see --authenticode-ca)" : "",
                       render(files));
  }

  provenance::Verified verify(const fs::path& wheel,
                              const std::vector<provenance::SigningKey>& keys) const {
    std::vector<fs::path> files(attestations_.begin(), attestations_.end());
    if (files.empty()) files = provenance::find_attestations(wheel);
    provenance::Verified verified = provenance::verify_wheel(wheel, files, keys);
    const provenance::Provenance& origin = verified.provenance;
    if (!commit_) return verified;
    if (origin.commit.empty()) fail("{}: its statement names no commit", wheel.filename());
    if (origin.commit != to_lower(*commit_)) {
      fail("{} was built from commit {}, not {}", wheel.filename(), origin.commit, *commit_);
    }
    if (origin.dirty) fail("{} was built with uncommitted changes", wheel.filename());
    return verified;
  }

  codesign::AuthenticodePolicy policy_;
  Strings anchors_;
  bool authenticode_ = false;
  Strings wheels_;
  Strings keys_;
  Strings attestations_;
  std::optional<std::string> commit_;
  bool json_ = false;
};

const Registered<Verify> registered;

}  // namespace
}  // namespace felloe::cli
