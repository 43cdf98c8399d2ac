#include "base/console.hpp"
#include "cli/finishing.hpp"
#include "codesign/authenticode.hpp"
#include "codesign/code_signer.hpp"
#include "codesign/macho.hpp"
#include "linkage/format.hpp"
#include "provenance/signing.hpp"
#include "sbom/sbom.hpp"
#include "wheel/wheel.hpp"

namespace felloe::cli {
namespace {

class Sign : public Subcommand {
 public:
  About about() const override {
    return {.name = "sign",
            .summary = "Sign the provenance of wheels, or their Windows or macOS binaries",
            .task = Task::release,
            .example = "felloe sign --key key.pem wheelhouse/*.whl"};
  }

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
        {"--authenticode-key", &code_key_, "FILE",
         "Sign Windows binaries with this key: PEM, .pfx or .p12"},
        {"--authenticode-cert", &code_certificate_, "FILE",
         "Its certificate and chain, in PEM form"},
        {"--timestamp-url", &code_.timestamp_url, "URL", "An RFC 3161 server to countersign them"},
        {"--authenticode-command", &code_.command, "COMMAND",
         "Or sign all {files} in place with this shell command"},
        {"--authenticode-files", &code_.files, "GLOB",
         "Which to sign (default: *.pyd, *.dll and *.exe)"},
        {"--replace-signatures", &code_.replace, "", "Also sign files that have a valid signature"},
        {"--codesign-command", &macos_command_, "COMMAND",
         "Sign all macOS {files} in place with this shell command, as for a Developer ID"},
        {"-w,--wheel-dir", &wheel_folder_, "DIR",
         "For the wheels with signed binaries (default: signed)"},
    };
  }

  ExitCode run() override {
    code_.key = code_key_;
    code_.certificate = code_certificate_;
    code_.passphrase_file = passphrase_file_;
    const bool for_windows =
        code_.wanted() || !code_certificate_.empty() || !code_.timestamp_url.empty();
    if (for_windows) codesign::check_authenticode(code_);
    if (for_windows || !macos_command_.empty()) {
      sign_binaries();
      if (key_.empty() && command_.empty()) return ExitCode::success;
    }
    if (key_.empty() == command_.empty()) {
      throw Error("give either --key or --command, or an --authenticode flag",
                  "see `felloe sign --help`", ExitCode::usage);
    }
    if (record_ && (no_record_ || wheels_.size() > 1)) {
      throw Error("--record takes one wheel, and no --no-record", {}, ExitCode::usage);
    }
    const provenance::Signer signer({key_, passphrase_file_, command_, public_key_, builder_});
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
  // From here on, the new wheels take the place of those that were given.
  void sign_binaries() {
    WrittenWheels written;
    for (std::string& path : wheels_) {
      wheel::Wheel wheel = wheel::Wheel::open(path);
      written.claim(wheel);
      const auto signer =
          codesign::code_signer(linkage::os_of_wheel(wheel.name()), {code_, macos_command_});
      const std::string summary =
          render(signer->is_enabled() ? signer->sign(wheel) : sign_by_content(wheel));
      sbom::refresh_sbom(wheel);
      path = write_wheel(wheel, wheel_folder_).string();
      say(summary);
      print(path + "\n");
    }
  }

  // For a wheel whose tag does not name the system that the flags are for.
  std::vector<codesign::SignedFile> sign_by_content(wheel::Wheel& wheel) const {
    if (code_.wanted()) return codesign::sign_binaries(wheel, code_);
    return codesign::sign_macho_files(wheel, macos_command_);
  }

  std::optional<fs::path> record_for(const fs::path& wheel) const {
    if (record_) return *record_;
    return no_record_ ? std::nullopt : provenance::find_build_record(wheel);
  }

  codesign::AuthenticodeOptions code_;
  std::string code_key_, code_certificate_, macos_command_, wheel_folder_ = "signed";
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
