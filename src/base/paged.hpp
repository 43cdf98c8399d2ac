// Bytes that may be far larger than memory: they lie in a mapped file, which the kernel pages.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "base/bytes.hpp"

namespace felloe {

struct PagedView {
  ByteView bytes;
  bool mapped = false;  // true only inside a read-only mapping of a file

  // Takes a large `part` out of the resident set; it stays readable. Does nothing for other memory.
  void release(ByteView part) const;
  // Hands over `part` a slice at a time, releasing each afterwards. `part` may lie elsewhere.
  void stream(ByteView part, const std::function<void(ByteView)>& consume) const;
};

// Room for bytes that are written once and then read. A little goes to the heap, and the rest to a
// nameless file in the temporary folder. Safe for many threads.
class Scratch {
 public:
  class Region {
   public:
    void append(ByteView bytes);
    // What was appended. It lasts as long as the Scratch.
    PagedView view() const { return {room_.sub(0, filled_), heap_ == nullptr}; }

   private:
    friend class Scratch;
    ByteView room_;
    std::uint64_t filled_ = 0;
    std::uint8_t* heap_ = nullptr;
    int descriptor_ = -1;
    std::uint64_t file_offset_ = 0;
  };

  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  Region reserve(std::uint64_t size);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace felloe
