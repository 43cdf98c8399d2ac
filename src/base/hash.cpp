#include "base/hash.hpp"

// The EVP interface loads providers and a configuration file, which takes longer than repairing a
// small wheel and needs dlopen. The direct interface runs the same assembly code.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include "base/file_pieces.hpp"

namespace felloe {
namespace {

SHA256_CTX* context(std::array<std::uint8_t, sizeof(SHA256_CTX)>& state) {
  return reinterpret_cast<SHA256_CTX*>(state.data());
}

}  // namespace

std::string Digest::hex() const {
  return to_hex(view());
}

Sha256::Sha256() {
  SHA256_Init(context(state_));
}

Sha256& Sha256::update(ByteView bytes) {
  SHA256_Update(context(state_), bytes.data(), bytes.size());
  return *this;
}

Sha256& Sha256::field(std::string_view text) {
  return update(ByteView(fmt::format("{}:", text.size()))).update(ByteView(text));
}

Digest Sha256::finish() const {
  Sha256 copy = *this;
  Digest digest;
  SHA256_Final(digest.bytes.data(), context(copy.state_));
  return digest;
}

Digest sha256(ByteView bytes) {
  return Sha256().update(bytes).finish();
}

Digest sha256(std::string_view text) {
  return sha256(ByteView(text));
}

Digest sha256_of_file(const fs::path& path) {
  Sha256 hash;
  read_in_pieces(path, [&](std::string_view piece) { hash.update(ByteView(piece)); });
  return hash.finish();
}

Bytes sha384(ByteView bytes) {
  Bytes digest(SHA384_DIGEST_LENGTH);
  SHA512_CTX context;
  SHA384_Init(&context);
  SHA384_Update(&context, bytes.data(), bytes.size());
  SHA384_Final(digest.data(), &context);
  return digest;
}

Bytes sha512(ByteView bytes) {
  Bytes digest(SHA512_DIGEST_LENGTH);
  SHA512_CTX context;
  SHA512_Init(&context);
  SHA512_Update(&context, bytes.data(), bytes.size());
  SHA512_Final(digest.data(), &context);
  return digest;
}

Bytes sha1(ByteView bytes) {
  Bytes digest(SHA_DIGEST_LENGTH);
  SHA_CTX context;
  SHA1_Init(&context);
  SHA1_Update(&context, bytes.data(), bytes.size());
  SHA1_Final(digest.data(), &context);
  return digest;
}

std::string to_hex(ByteView bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const std::uint8_t byte : bytes) {
    text += digits[byte >> 4];
    text += digits[byte & 15];
  }
  return text;
}

}  // namespace felloe
