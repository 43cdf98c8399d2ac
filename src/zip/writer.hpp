// Writes archives that the strictest readers take: records back to back, sizes in the local
// headers, no data descriptors, comments or folder entries, and ZIP64 fields only where needed.
#pragma once

#include <vector>

#include "base/file.hpp"
#include "zip/format.hpp"

namespace felloe::zip {

class Writer {
 public:
  explicit Writer(const fs::path& path) : file_(path) {}

  // Starts the next member. Its compressed size may be an estimate, and its CRC may come later.
  void begin(Header header);
  void append(ByteView data);
  // Members count from 0, in the order in which they began.
  void set_crc(std::size_t member, std::uint32_t crc);
  std::size_t member_count() const { return members_.size(); }

  // Adds the directory, and makes the file appear.
  void commit();

 private:
  struct Member {
    Header header;
    std::uint64_t offset = 0;
    bool wide = false;  // its sizes are in ZIP64 fields
    std::uint32_t written_crc = 0;
    std::uint64_t written_compressed_size = 0;

    Bytes local_header() const;
    Bytes central_header() const;
    void append_shared_fields(Bytes& out, std::size_t extra_size) const;
  };

  std::uint64_t position() const { return file_.size() + buffer_.size(); }
  void write(ByteView bytes);
  void flush();
  void correct_local_headers();

  AtomicFile file_;
  Bytes buffer_;
  std::vector<Member> members_;
};

}  // namespace felloe::zip
