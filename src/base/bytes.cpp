#include "base/bytes.hpp"

#include "base/error.hpp"

namespace felloe {

void ByteView::out_of_range(std::uint64_t offset, std::uint64_t count) const {
  fail("cut short or malformed: {} bytes at offset {} are wanted, of {} in all", count, offset,
       size_);
}

std::string_view ByteView::c_string(std::uint64_t offset) const {
  const std::string_view rest = from(offset).text();
  const std::size_t end = rest.find('\0');
  if (end == std::string_view::npos) fail("malformed: the string at offset {} has no end", offset);
  return rest.substr(0, end);
}

void append(Bytes& out, ByteView more) {
  out.insert(out.end(), more.begin(), more.end());
}

}  // namespace felloe
