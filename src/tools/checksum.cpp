#include "tools/checksum.hpp"

#include "base/encoding.hpp"
#include "base/hash.hpp"

namespace felloe::tools {

std::optional<Checksum> Checksum::from_hex(std::string_view text) {
  const std::string hex = to_lower(text);
  if (!is_lower_hex(hex)) return std::nullopt;
  if (hex.size() == 40) return Checksum{HashAlgorithm::sha1, hex};
  if (hex.size() == 64) return Checksum{HashAlgorithm::sha256, hex};
  if (hex.size() == 128) return Checksum{HashAlgorithm::sha512, hex};
  return std::nullopt;
}

std::string title_of(HashAlgorithm algorithm) {
  return replace_all(name_of(algorithm), "sha", "SHA-");
}

std::string hash_in_hex(HashAlgorithm algorithm, ByteView bytes) {
  switch (algorithm) {
    case HashAlgorithm::sha1:
      return to_hex(ByteView(sha1(bytes)));
    case HashAlgorithm::sha512:
      return to_hex(ByteView(sha512(bytes)));
    case HashAlgorithm::sha256:
      break;
  }
  return sha256(bytes).hex();
}

}  // namespace felloe::tools
