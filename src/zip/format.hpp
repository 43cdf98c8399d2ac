// The part of the ZIP format that wheels use: one disk, no encryption, members stored or deflated.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.hpp"

namespace felloe::zip {

enum class Method : std::uint16_t { stored = 0, deflated = 8 };

// The date in the high half and the time in the low half, as MS-DOS packs them.
using DosTime = std::uint32_t;

// In UTC, clamped to the years 1980 to 2107.
DosTime dos_time(std::int64_t seconds_since_1970);

struct Header {
  std::string name;
  Method method = Method::stored;
  DosTime time = 0;
  unsigned mode = 0644;  // permission bits
  std::uint32_t crc = 0;
  std::uint64_t size = 0;
  std::uint64_t compressed_size = 0;
};

// With forward slashes, and without empty or "." parts. Throws for a name that could leave the
// folder it is unpacked in, or that is not printable UTF-8.
std::string clean_name(std::string_view name);

// For messages: bytes that are not printable UTF-8 become \xNN.
std::string printable(std::string_view name);

constexpr std::uint32_t local_signature = 0x04034b50;
constexpr std::uint32_t descriptor_signature = 0x08074b50;
constexpr std::uint32_t central_signature = 0x02014b50;
constexpr std::uint32_t end64_signature = 0x06064b50;
constexpr std::uint32_t locator_signature = 0x07064b50;
constexpr std::uint32_t end_signature = 0x06054b50;
constexpr std::uint16_t zip64_field = 0x0001;
// In a 32-bit field, this means that the value is in the ZIP64 field.
constexpr std::uint32_t see_zip64 = 0xffffffff;
constexpr unsigned file_type_mask = 0170000;
constexpr unsigned regular_file_type = 0100000;

}  // namespace felloe::zip
