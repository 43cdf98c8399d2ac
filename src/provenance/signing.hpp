// Signed provenance. It lies in a file of its own, so signing never changes a wheel.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "provenance/envelope.hpp"
#include "provenance/key.hpp"
#include "provenance/statement.hpp"

namespace felloe::provenance {

// One of `key` and `command` must be set.
struct SignerOptions {
  fs::path key;              // private, in PEM form
  fs::path passphrase_file;  // without it, FELLOE_KEY_PASSPHRASE counts
  // A shell command that signs the file {input} or its standard input, and writes the signature to
  // the file {output} or its standard output. It may hold a PIN, so it is never shown.
  std::string command;
  fs::path public_key;  // optional: each signature is checked against it
  std::string builder;  // a URI that names who built
};

class Signer {
 public:
  // Reads the keys, so making one before a build finds a wrong key or passphrase early.
  explicit Signer(const SignerOptions& options);

  // Checks the wheel, then writes `folder`/WHEEL.intoto.jsonl and returns that path.
  fs::path attest(const fs::path& wheel, const std::optional<fs::path>& record,
                  const fs::path& folder) const;

 private:
  Signature sign(const std::string& message) const;

  SignerOptions options_;
  std::optional<SigningKey> private_key_;
  std::optional<SigningKey> public_key_;
};

// records/WHEEL.json, beside the wheel.
std::optional<fs::path> find_build_record(const fs::path& wheel);
// WHEEL.intoto.jsonl, beside the wheel or in records/.
std::vector<fs::path> find_attestations(const fs::path& wheel);

// The text of an attestation file, less the statements about other files. No signature is checked.
// Nothing where it is not made of envelopes, so that its subject is unknown.
std::optional<std::string> statements_about(const Subject& wheel, std::string_view text);
// For a wheel that may have replaced another: removes the other's statements.
void remove_outdated_statements(const fs::path& wheel);

struct Verified {
  Subject subject;
  fs::path attestation;
  std::string key_id;
  Provenance provenance;
};

// Throws unless one of `keys` signed a statement about exactly this file, and RECORD is right.
Verified verify_wheel(const fs::path& wheel, const std::vector<fs::path>& attestations,
                      const std::vector<SigningKey>& keys);

}  // namespace felloe::provenance
