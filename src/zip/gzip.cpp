#include "zip/gzip.hpp"

#include <algorithm>

#include "base/file.hpp"
#include "base/parallel.hpp"
#include "zip/deflate.hpp"
#include "zip/inflate.hpp"

namespace felloe::zip {

void write_gzip(ByteView plain, const fs::path& file) {
  std::vector<Bytes> chunks(plain.size() / chunk_size + 1);
  parallel_for(chunks.size(), [&](std::size_t i) {
    const std::uint64_t start = i * chunk_size;
    const ByteView piece = plain.sub(start, std::min(chunk_size, plain.size() - start));
    chunks[i] = deflate_chunk(piece, default_level, i + 1 == chunks.size());
  });

  // The magic number, DEFLATE, no flags, no time, no level, and an unknown system.
  const Bytes header{0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff};
  Bytes trailer;
  for (const auto word : {update_crc(0, plain), static_cast<std::uint32_t>(plain.size())}) {
    for (unsigned shift = 0; shift < 32; shift += 8)
      trailer.push_back(static_cast<std::uint8_t>(word >> shift));
  }
  AtomicFile output(file);
  output.write(header);
  for (const Bytes& chunk : chunks) output.write(chunk);
  output.write(trailer);
  output.commit();
}

}  // namespace felloe::zip
