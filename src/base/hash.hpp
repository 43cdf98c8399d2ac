// SHA-2 hashes, and SHA-1.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.hpp"
#include "base/format.hpp"

namespace felloe {

struct Digest {
  std::array<std::uint8_t, 32> bytes{};

  ByteView view() const { return {bytes.data(), bytes.size()}; }
  std::string hex() const;
  auto operator<=>(const Digest&) const = default;
};

// A copy carries on from the same state.
class Sha256 {
 public:
  Sha256();
  Sha256& update(ByteView bytes);
  // Adds the text behind its length, so that ("ab", "c") and ("a", "bc") differ.
  Sha256& field(std::string_view text);
  Digest finish() const;

 private:
  alignas(8) std::array<std::uint8_t, 112> state_{};
};

Digest sha256(ByteView bytes);
Digest sha256(std::string_view text);
Digest sha256_of_file(const fs::path& path);

// A RECORD may use these in place of SHA-256.
Bytes sha384(ByteView bytes);
Bytes sha512(ByteView bytes);
// Only for checking a download whose makers publish nothing better.
Bytes sha1(ByteView bytes);

std::string to_hex(ByteView bytes);

}  // namespace felloe
