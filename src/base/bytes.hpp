// Checked access to foreign bytes. Every read is bounds-checked and throws Error when it is not
// inside the view, so parsers need no checks of their own against overflow or truncation.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace felloe {

using Bytes = std::vector<std::uint8_t>;

enum class Endian { little, big };

class ByteView {
 public:
  ByteView() = default;
  ByteView(const std::uint8_t* data, std::size_t size) : data_(data), size_(size) {}
  ByteView(const Bytes& bytes) : data_(bytes.data()), size_(bytes.size()) {}
  explicit ByteView(std::string_view text)
      : data_(reinterpret_cast<const std::uint8_t*>(text.data())), size_(text.size()) {}

  const std::uint8_t* data() const { return data_; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const std::uint8_t* begin() const { return data_; }
  const std::uint8_t* end() const { return data_ + size_; }
  std::string_view text() const { return {reinterpret_cast<const char*>(data_), size_}; }

  bool contains(std::uint64_t offset, std::uint64_t count) const {
    return offset <= size_ && count <= size_ - offset;
  }
  ByteView sub(std::uint64_t offset, std::uint64_t count) const {
    if (!contains(offset, count)) out_of_range(offset, count);
    return {data_ + offset, count};
  }
  ByteView from(std::uint64_t offset) const {
    if (offset > size_) out_of_range(offset, 0);
    return {data_ + offset, size_ - offset};
  }
  // The NUL-terminated string that starts at `offset`.
  std::string_view c_string(std::uint64_t offset) const;

  template <std::unsigned_integral T>
  T read(std::uint64_t offset, Endian endian = Endian::little) const {
    const std::uint8_t* bytes = sub(offset, sizeof(T)).data();
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < sizeof(T); ++i) {
      value |= std::uint64_t{bytes[endian == Endian::little ? i : sizeof(T) - 1 - i]} << (8 * i);
    }
    return static_cast<T>(value);
  }

 private:
  [[noreturn]] void out_of_range(std::uint64_t offset, std::uint64_t count) const;

  const std::uint8_t* data_ = nullptr;
  std::size_t size_ = 0;
};

// Reads a view from front to back.
class Cursor {
 public:
  explicit Cursor(ByteView view, Endian endian = Endian::little) : view_(view), endian_(endian) {}

  template <std::unsigned_integral T>
  T read() {
    return take(sizeof(T)).read<T>(0, endian_);
  }
  ByteView take(std::uint64_t count) {
    const ByteView taken = view_.sub(offset_, count);
    offset_ += count;
    return taken;
  }
  std::uint64_t offset() const { return offset_; }
  std::uint64_t remaining() const { return view_.size() - offset_; }

 private:
  ByteView view_;
  Endian endian_;
  std::uint64_t offset_ = 0;
};

template <std::unsigned_integral T>
void append(Bytes& out, T value, Endian endian = Endian::little) {
  for (std::size_t i = 0; i < sizeof(T); ++i) {
    const std::size_t byte = endian == Endian::little ? i : sizeof(T) - 1 - i;
    out.push_back(static_cast<std::uint8_t>(std::uint64_t{value} >> (8 * byte)));
  }
}

void append(Bytes& out, ByteView more);

}  // namespace felloe
