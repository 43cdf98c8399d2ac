// The hash that pins a download.
#pragma once

#include <optional>

#include "base/bytes.hpp"
#include "base/named_enum.hpp"

namespace felloe::tools {

enum class HashAlgorithm { sha1, sha256, sha512 };
constexpr auto names_of(HashAlgorithm) {
  return enum_names("sha1", "sha256", "sha512");
}

struct Checksum {
  HashAlgorithm algorithm = HashAlgorithm::sha256;
  std::string hex;  // in lower case

  // The length tells the algorithm. Nothing where the text is no such hash.
  static std::optional<Checksum> from_hex(std::string_view text);
};

std::string title_of(HashAlgorithm algorithm);  // "SHA-256"
std::string hash_in_hex(HashAlgorithm algorithm, ByteView bytes);

}  // namespace felloe::tools
