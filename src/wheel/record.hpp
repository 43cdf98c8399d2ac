// RECORD: CSV rows of a path, "sha256=" and an unpadded URL-safe base64 digest, and a size.
// Reading also takes what some tools write instead: backslashes, padded or plain base64, and hex.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/hash.hpp"

namespace felloe::wheel {

constexpr std::string_view stale_record_hint =
    "the file changed after the wheel was built; if that was meant, unzip it and run `wheel pack`, "
    "which writes a new RECORD";

struct RecordRow {
  std::string path;
  std::string hash;  // "ALGORITHM=DIGEST", or empty
  std::string size;
};

void read_record(std::string_view text, const std::function<void(RecordRow)>& take_row);
std::string record_line(const RecordRow& row);

std::string record_hash(const Digest& sha256);
// Throws unless `recorded` is a strong hash of the content. `content` is called only for an
// algorithm other than SHA-256.
void check_record_hash(std::string_view recorded, const Digest& sha256,
                       const std::function<ByteView()>& content);

}  // namespace felloe::wheel
