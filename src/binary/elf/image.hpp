// The bytes of a file, or of an edited file that exists only as pieces.
#pragma once

#include <list>
#include <vector>

#include "base/edit.hpp"

namespace felloe::elf {

class Image {
 public:
  explicit Image(ByteView bytes) : pieces_{bytes}, size_(bytes.size()) {}
  Image(ByteView original, const Edit& edit);

  std::uint64_t size() const { return size_; }
  bool contains(std::uint64_t offset, std::uint64_t count) const {
    return offset <= size_ && count <= size_ - offset;
  }
  // Copies only a range that spans pieces; so an edited image is for one thread at a time.
  ByteView sub(std::uint64_t offset, std::uint64_t count) const;

 private:
  std::vector<ByteView> pieces_;
  std::uint64_t size_;
  mutable std::list<Bytes> joined_;
};

// Changes to a file that may overlap: the later one holds.
class Overlay {
 public:
  explicit Overlay(ByteView original) : original_(original) {}

  void write(std::uint64_t offset, Bytes bytes);
  Bytes read(std::uint64_t offset, std::uint64_t count) const;
  // Without overlaps, and without the bytes at either end that stayed the same.
  std::vector<Patch> patches() const;

 private:
  ByteView original_;
  std::vector<Patch> writes_;
};

}  // namespace felloe::elf
