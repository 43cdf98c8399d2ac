// Keys in PEM files, and the signatures that they make. The key's type decides the scheme:
// Ed25519, ECDSA with the SHA-2 of the curve's size, or RSA-PSS with SHA-256.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/bytes.hpp"
#include "base/format.hpp"

struct evp_pkey_st;

namespace felloe::provenance {

class SigningKey {
 public:
  static SigningKey read_private(const fs::path& path,
                                 const std::optional<std::string>& passphrase);
  // A public key or a certificate. Only the certificate's key counts, not its issuer or dates.
  static SigningKey read_public(const fs::path& path);

  // As in-toto and TUF compute it, so that their tools find the key of a signature.
  std::string id() const;

  Bytes sign(ByteView message) const;
  // For RSA, PKCS #1 v1.5 is accepted too: many hardware modules offer nothing else.
  bool verifies(ByteView message, ByteView signature) const;
  // PKCS #11 gives an ECDSA signature as two bare numbers; this is their DER form. Nothing for
  // another type of key or size of signature.
  std::optional<Bytes> der_of_bare_signature(ByteView signature) const;

 private:
  SigningKey(evp_pkey_st* key, const fs::path& path);

  std::shared_ptr<evp_pkey_st> key_;
  std::string type_;
  std::string scheme_;
  const char* digest_ = nullptr;
};

}  // namespace felloe::provenance
