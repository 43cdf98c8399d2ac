#include "provenance/signing.hpp"

#include <algorithm>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/os.hpp"
#include "base/process.hpp"
#include "provenance/signing_command.hpp"
#include "wheel/wheel.hpp"

namespace felloe::provenance {
namespace {

std::string attestation_name(const fs::path& wheel) {
  return wheel.filename().string() + ".intoto.jsonl";
}

Subject subject_of(const fs::path& wheel) {
  return {wheel.filename().string(), sha256_of_file(wheel).hex()};
}

// An sdist or an artifact has no RECORD to check.
void check_if_wheel(const fs::path& file) {
  if (file.extension() == ".whl") wheel::Wheel::open(file);
}

std::optional<std::string> passphrase(const fs::path& file) {
  if (file.empty()) return variable("FELLOE_KEY_PASSPHRASE");
  const Strings lines = split_lines(read_file(file));
  return lines.empty() ? "" : lines.front();
}

Bytes run_signing_command(const std::string& command, const std::string& message) {
  const TempDir scratch;
  const fs::path input = scratch.path() / "message";
  const fs::path output = scratch.path() / "signature";
  write_file(input, message);
  const auto [exit, printed, messages] = run_captured(signing_command(command, input, output));
  if (!exit.ok()) {
    Strings lines = {"the signing command " + exit.describe()};
    extend(lines, split_lines(trim(messages)));
    throw Error(join(lines, "\n  "));
  }
  const std::string signature = fs::exists(output) ? read_file(output) : printed;
  // No signature is shorter than 64 bytes, and none that long is base64 by chance.
  const std::string raw = from_base64(signature).value_or(signature);
  Bytes bytes(raw.begin(), raw.end());
  if (bytes.size() < 64) {
    throw Error("the signing command gave no signature",
                "it must write one to {output} or to its standard output");
  }
  return bytes;
}

const SigningKey* signer_of(const Envelope& envelope, const std::vector<SigningKey>& keys) {
  const std::string message = envelope.message();
  for (const Signature& signature : envelope.signatures) {
    for (const SigningKey& key : keys) {
      if (key.verifies(ByteView(message), signature.bytes)) return &key;
    }
  }
  return nullptr;
}

// Nothing of a payload is read before its signature holds.
Verified find_statement(const Subject& subject, const std::vector<fs::path>& attestations,
                        const std::vector<SigningKey>& keys) {
  std::string problem;
  for (const fs::path& file : attestations) {
    const std::string text = read_file(file);
    const auto envelopes = within(file.string(), [&] { return Envelope::parse_all(text); });
    for (const Envelope& envelope : envelopes) {
      const SigningKey* key = signer_of(envelope, keys);
      if (key == nullptr) continue;
      try {
        if (envelope.payload_type != in_toto_payload_type) {
          fail("what was signed in {} is not an in-toto statement", file);
        }
        return {subject, file, key->id(), read_statement(envelope.payload, subject)};
      } catch (const Error& error) {
        problem = error.what();
      }
    }
  }
  if (!problem.empty()) throw Error(problem);
  throw Error(fmt::format("{} has no valid signature by {}", attestations.front(),
                          keys.size() == 1 ? "this key" : "any of these keys"),
              "another key made it, or it was changed after signing");
}

// A wheel may lie in a subfolder of its output folder. Its records are then in the same subfolder
// of records/.
fs::path records_folder(const fs::path& wheel) {
  const fs::path own = fs::absolute(wheel).lexically_normal().parent_path();
  constexpr int deepest = 4;  // as pending/VARIANT/artifacts/VARIANT
  fs::path top = own;
  for (int depth = 1; depth <= deepest; ++depth) {
    top = top.parent_path();
    fs::path folder = top / "records" / own.lexically_relative(top);
    if (!fs::exists(own / "records") && fs::exists(folder)) return folder;
  }
  return wheel.parent_path() / "records";
}

}  // namespace

Signer::Signer(const SignerOptions& options) : options_(options) {
  if (options.key.empty() == options.command.empty()) {
    throw Error("signing needs either a key or a command", {}, ExitCode::usage);
  }
  if (!options.key.empty()) {
    private_key_ = SigningKey::read_private(options.key, passphrase(options.passphrase_file));
  }
  if (!options.public_key.empty()) public_key_ = SigningKey::read_public(options.public_key);
}

Signature Signer::sign(const std::string& message) const {
  const ByteView view(message);
  Bytes bytes =
      private_key_ ? private_key_->sign(view) : run_signing_command(options_.command, message);
  if (!public_key_) return {private_key_ ? private_key_->id() : "", bytes};

  if (!public_key_->verifies(view, bytes)) {
    bytes = public_key_->der_of_bare_signature(bytes).value_or(bytes);
    if (!public_key_->verifies(view, bytes)) {
      fail("the new signature does not verify with {}", options_.public_key);
    }
  }
  return {public_key_->id(), bytes};
}

fs::path Signer::attest(const fs::path& wheel, const std::optional<fs::path>& record,
                        const fs::path& folder) const {
  check_if_wheel(wheel);
  const Subject subject = subject_of(wheel);
  return within(subject.name, [&] {
    Envelope envelope{std::string(in_toto_payload_type),
                      make_statement(subject, record, options_.builder)};
    envelope.signatures.push_back(sign(envelope.message()));
    fs::path path = folder / attestation_name(wheel);
    write_file(path, envelope.line());
    return path;
  });
}

std::optional<fs::path> find_build_record(const fs::path& wheel) {
  fs::path path = records_folder(wheel) / (wheel.filename().string() + ".json");
  return fs::exists(path) ? std::optional(std::move(path)) : std::nullopt;
}

std::vector<fs::path> find_attestations(const fs::path& wheel) {
  std::vector<fs::path> found = {wheel.parent_path() / attestation_name(wheel),
                                 records_folder(wheel) / attestation_name(wheel)};
  std::erase_if(found, [](const fs::path& path) { return !fs::exists(path); });
  return found;
}

std::optional<std::string> statements_about(const Subject& wheel, std::string_view text) {
  std::vector<Envelope> envelopes;
  try {
    envelopes = Envelope::parse_all(text);
  } catch (const Error&) {
    return std::nullopt;
  }
  const std::size_t others = std::erase_if(
      envelopes, [&](const Envelope& envelope) { return !is_about(envelope.payload, wheel); });
  if (others == 0) return std::string(text);
  std::string kept;
  for (const Envelope& envelope : envelopes) kept += envelope.line();
  return kept;
}

void remove_outdated_statements(const fs::path& wheel) {
  const std::vector<fs::path> files = find_attestations(wheel);
  if (files.empty()) return;
  const Subject subject = subject_of(wheel);
  for (const fs::path& file : files) {
    const std::string text = read_file(file);
    const std::string kept = statements_about(subject, text).value_or(text);
    if (kept.empty()) {
      remove_tree(file);
    } else if (kept != text) {
      write_file(file, kept);
    }
  }
}

Verified verify_wheel(const fs::path& wheel, const std::vector<fs::path>& attestations,
                      const std::vector<SigningKey>& keys) {
  const Subject subject = subject_of(wheel);
  if (attestations.empty()) {
    throw Error(fmt::format("{} is not signed: there is no {} beside it or in records/",
                            subject.name, attestation_name(wheel)),
                "name the file with --attestation");
  }
  Verified verified =
      within(subject.name, [&] { return find_statement(subject, attestations, keys); });
  check_if_wheel(wheel);
  return verified;
}

}  // namespace felloe::provenance
