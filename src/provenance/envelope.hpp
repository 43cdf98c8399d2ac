// DSSE, the envelope that in-toto statements are signed in. A file holds one envelope, or one on
// each line. A key id is only a hint that anyone can change, so verifying does not read it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"

namespace felloe::provenance {

struct Signature {
  std::string key_id;
  Bytes bytes;
};

struct Envelope {
  std::string payload_type;
  std::string payload;
  std::vector<Signature> signatures;

  static std::vector<Envelope> parse_all(std::string_view text);
  std::string line() const;

  // The bytes that a signature covers.
  std::string message() const;
};

}  // namespace felloe::provenance
