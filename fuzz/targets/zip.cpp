// An archive, or by its first byte a DEFLATE stream or bytes to compress. zlib is the judge, since
// pip unpacks with it.
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>

#include "target.hpp"
#include "zip/deflate.hpp"
#include "zip/inflate.hpp"
#include "zip/uncompressed.hpp"

namespace felloe::fuzz {
namespace {

constexpr std::size_t most_plain = 1100 << 10;  // a little more than is unpacked in one piece

struct Verdict {
  Bytes plain;
  bool sound = false;  // it also ends with its last byte
  bool too_large() const { return plain.size() > most_plain; }
};

Verdict ask_zlib(ByteView stream) {
  static Bytes room(2 * most_plain);
  z_stream z{};
  inflateInit2(&z, -MAX_WBITS);
  z.next_in = stream.data();
  z.avail_in = stream.size();
  z.next_out = room.data();
  z.avail_out = room.size();
  const bool sound = inflate(&z, Z_FINISH) == Z_STREAM_END && z.avail_in == 0;
  inflateEnd(&z);
  return {Bytes(room.data(), z.next_out), sound};
}

bool same(ByteView one, ByteView other) {
  return one.text() == other.text();
}

void check_splice(const zip::Entry& entry, const Bytes& plain, std::uint32_t choice) {
  const zip::Marks marks =
      must("a sound stream has marks", [&] { return zip::find_marks(entry.data.bytes); });
  Edit edit{.tail = Bytes(choice % 5, 't')};
  if (!plain.empty()) edit.patches.push_back({choice % plain.size(), {'p'}});
  const zip::Uncompressed edited({plain}, edit);
  Bytes stream;
  for (const zip::Part& part :
       must("a splice can be planned", [&] { return zip::plan_splice(entry, marks, edit); })) {
    if (const auto* copied = std::get_if<PagedView>(&part)) append(stream, copied->bytes);
    if (const auto* joint = std::get_if<Bytes>(&part)) append(stream, *joint);
    if (const auto* chunk = std::get_if<zip::Chunk>(&part))
      append(stream, must("a chunk compresses", [&] { return edited.deflate(*chunk, 1); }));
  }
  const Verdict verdict = ask_zlib(stream);
  require(verdict.sound && same(verdict.plain, edited_copy(plain, edit)),
          "a spliced stream holds the edited bytes");
}

void check_stream(ByteView stream) {
  const Verdict verdict = ask_zlib(stream);
  if (verdict.too_large()) return;
  const zip::Entry entry{{.method = zip::Method::deflated,
                          .crc = zip::update_crc(0, verdict.plain),
                          .size = verdict.plain.size(),
                          .compressed_size = stream.size()},
                         {stream}};
  const bool taken = accepts([&] { zip::unpack(entry, [](ByteView) {}); });
  require(taken == verdict.sound, "a member is taken exactly if zlib takes it");
  accepts([&] {
    const Bytes head = zip::unpack_head(entry, verdict.plain.size() + 1);
    require(same(head, verdict.plain), "the decoder gives what zlib gives");
  });
  if (verdict.sound && verdict.plain.size() >= 64 << 10)
    check_splice(entry, verdict.plain, dice(stream));
}

void check_compression(ByteView plain) {
  const int level = 1 + dice(plain) % 9;
  Bytes stream =
      must("any bytes compress", [&] { return zip::deflate_chunk(plain, level, false); });
  append(stream, zip::deflate_chunk({}, level, true));
  const Verdict verdict = ask_zlib(stream);
  require(verdict.sound && same(verdict.plain, plain), "joined chunks hold their bytes");
}

void check_archive(ByteView archive) {
  for (const zip::Entry& entry : zip::read_entries({archive})) {
    require(
        !entry.name.starts_with('/') && ("/" + entry.name + "/").find("/../") == std::string::npos,
        "a name stays inside its folder");
    if (entry.size > most_plain) continue;
    accepts([&] { zip::unpack_head(entry, 64); });
    accepts([&] { zip::unpack(entry, [](ByteView) {}); });
  }
}

}  // namespace

void run(ByteView input) {
  if (input.text().starts_with('S')) return check_stream(input.from(1));
  if (input.text().starts_with('C')) return check_compression(input.from(1));
  check_archive(input);
}

}  // namespace felloe::fuzz
