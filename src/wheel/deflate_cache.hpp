// Compressed libraries, kept so that the wheels of six Pythons compress cuBLAS once.
//
// An entry is the DEFLATE stream, the content's SHA-256 and CRC-32, and a CRC-32 over the entry's
// key and all of that. The cache only ever saves time: an entry that fails its check is made
// again, and a cache that cannot be read or written is passed over in silence.
#pragma once

#include <memory>
#include <optional>

#include "base/file.hpp"
#include "base/hash.hpp"
#include "wheel/content.hpp"

namespace felloe::wheel {

class CachedStream {
 public:
  // Nothing for content that has no fingerprint, or compresses in a few milliseconds.
  static std::unique_ptr<CachedStream> of(const Content& content, int level);
  CachedStream(const Digest& fingerprint, int level);

  struct Hit {
    PagedView stream;  // lasts as long as this object
    Checksums checksums;
  };
  std::optional<Hit> find();

  // After a miss, these fill the entry.
  void append(ByteView bytes);
  void commit(const Checksums& checksums);

 private:
  fs::path path() const;
  std::optional<Hit> read_entry();

  Digest key_;
  std::optional<MappedFile> found_;
  std::unique_ptr<AtomicFile> partial_;
  std::uint32_t written_crc_;
  bool given_up_ = false;
};

}  // namespace felloe::wheel
