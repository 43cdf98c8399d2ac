#include "base/console.hpp"
#include "cli/command.hpp"
#include "finish/signing.hpp"

namespace felloe::cli {
namespace {

class Sign : public Subcommand {
 public:
  About about() const override { return {"sign", "Sign a statement of where wheels came from"}; }

  std::vector<Option> options() override {
    return {
        {"WHEEL", &wheels_, "", "The wheels to sign; they do not change", true},
        {"-k,--key", &key_, "FILE", "A private key in PEM form: Ed25519, ECDSA or RSA"},
        {"--passphrase-file", &passphrase_file_, "FILE",
         "Holds the key's passphrase (default: the value of FELLOE_KEY_PASSPHRASE)"},
        {"--command", &command_, "COMMAND",
         "Sign with this shell command: from {input} or stdin, to {output} or stdout"},
        {"--public-key", &public_key_, "FILE", "Check each new signature against this key"},
        {"--builder", &builder_, "URI", "Who built the wheels"},
        {"--record", &record_, "FILE", "The build record (default: records/WHEEL.json, if there)"},
        {"--no-record", &no_record_, "", "Say nothing about the build"},
        {"-o,--output-dir", &folder_, "DIR", "For WHEEL.intoto.jsonl (default: beside the wheel)"},
    };
  }

  ExitCode run() override {
    if (key_.empty() == command_.empty()) {
      throw Error("give either --key or --command", "see `felloe sign --help`", ExitCode::usage);
    }
    if (record_ && (no_record_ || wheels_.size() > 1)) {
      throw Error("--record takes one wheel, and no --no-record", {}, ExitCode::usage);
    }
    const finish::Signer signer({key_, passphrase_file_, command_, public_key_, builder_});
    for (const fs::path wheel : wheels_) {
      const auto record = record_for(wheel);
      const fs::path folder = folder_ ? fs::path(*folder_) : wheel.parent_path();
      print(fmt::format("{}\n", signer.attest(wheel, record, folder)));
      if (!record && !no_record_) {
        say(fmt::format("{} has no build record, so the statement names no source or toolchain\n",
                        wheel.filename()));
      }
    }
    return ExitCode::success;
  }

 private:
  std::optional<fs::path> record_for(const fs::path& wheel) const {
    if (record_) return *record_;
    return no_record_ ? std::nullopt : finish::find_build_record(wheel);
  }

  Strings wheels_;
  std::string key_;
  std::string passphrase_file_;
  std::string command_;
  std::string public_key_;
  std::string builder_;
  std::optional<std::string> record_;
  bool no_record_ = false;
  std::optional<std::string> folder_;
};

const Registered<Sign> registered;

}  // namespace
}  // namespace felloe::cli
