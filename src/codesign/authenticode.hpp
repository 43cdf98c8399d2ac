// Authenticode for the Windows binaries in a wheel. Any edit breaks it, so it comes after repair.
#pragma once

#include <vector>

#include "base/format.hpp"
#include "base/text.hpp"

namespace felloe::wheel {
class Wheel;
}

namespace felloe::codesign {

// One of `key` and `command` must be set.
struct AuthenticodeOptions {
  // Globs on a member's path or file name, in any letter case. By default *.pyd, *.dll and *.exe.
  Strings files;
  fs::path key;               // in PEM form, or with its certificates as .pfx or .p12
  fs::path certificate;       // in PEM form, with its chain; by default `key` holds it
  fs::path passphrase_file;   // without it, FELLOE_AUTHENTICODE_PASSPHRASE counts
  std::string timestamp_url;  // of an RFC 3161 server
  // A shell command that signs all of {files} in place. It runs once. They lie under {folder}
  // as in the wheel, and the file {list} names them too. It may hold a PIN, so it is never shown.
  std::string command;
  bool replace = false;  // also sign what has a valid signature
  std::string program = "osslsigncode";

  bool wanted() const { return !key.empty() || !command.empty(); }
};

struct SignedFile {
  std::string member;
  std::string signer;
  bool timestamped = false;
  bool kept = false;  // it was signed before
};

// Throws a usage error for options that cannot work, so that a plan can refuse them.
void check_authenticode(const AuthenticodeOptions& options);

// Checks each new signature, and that the signer changed nothing else.
std::vector<SignedFile> sign_binaries(wheel::Wheel& wheel, const AuthenticodeOptions& options);

struct AuthenticodePolicy {
  bool required = true;  // false lets unsigned files pass, but still no altered one
  Strings files;         // as for signing
  // PEM certificates, to one of which each signature must lead. With none, any signer passes.
  std::vector<fs::path> anchors;
  Strings vendor_files;  // globs on those whose signer may be anyone all the same
};

// Throws, naming every file that fails.
std::vector<SignedFile> verify_binaries(const wheel::Wheel& wheel,
                                        const AuthenticodePolicy& policy);

// A line for each file. Empty or ends in a newline.
std::string render(const std::vector<SignedFile>& files);

}  // namespace felloe::codesign
