// The uncompressed content of a member: original bytes seen through an edit, and never copied
// whole.
#pragma once

#include <functional>
#include <vector>

#include "base/edit.hpp"
#include "base/paged.hpp"
#include "zip/splice.hpp"

namespace felloe::zip {

class Uncompressed {
 public:
  Uncompressed() = default;
  // Both must outlive this.
  Uncompressed(PagedView original, const Edit& edit);

  std::uint64_t size() const { return size_; }
  Bytes copy(std::uint64_t offset, std::uint64_t count) const;
  void stream(const std::function<void(ByteView)>& consume) const;

  // The data of a member that is not compressed.
  std::vector<Part> stored_parts() const;
  Bytes deflate(const Chunk& chunk, int level) const;

 private:
  struct Piece {
    std::uint64_t offset = 0;
    ByteView bytes;
  };
  std::vector<ByteView> range(std::uint64_t offset, std::uint64_t count) const;

  PagedView original_;
  std::vector<Piece> pieces_;
  std::uint64_t size_ = 0;
};

}  // namespace felloe::zip
