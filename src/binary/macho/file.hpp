// A Mach-O file, thin or universal. A universal file is a table of slices, each of which is a whole
// thin file, or a static library, for one processor.
#pragma once

#include "binary/macho/image.hpp"

namespace felloe::macho {

struct Slice {
  std::uint32_t cpu = 0, cpu_subtype = 0;
  std::uint32_t alignment = 0;  // as a power of two
  std::uint64_t offset = 0;
  ByteView bytes;
};

// Eight bytes are enough for these two.
bool is_universal(ByteView head);
bool has_magic(ByteView head);
// Whether the headers are those of a library, a bundle or a program. Never throws.
bool is_loadable(ByteView bytes);

// A thin file is its own only slice. Throws if the table is malformed.
std::vector<Slice> slices_of(ByteView bytes);
// One for a file that is wholly for `arch`, such as a static library.
Slice slice_for(Arch arch, ByteView bytes);
// A universal file. No slice lies before its `offset`, so slices keep their places where they can.
Bytes join_slices(const std::vector<Slice>& slices);

class File {
 public:
  // Throws if it is malformed.
  explicit File(ByteView bytes);

  // The slices that are little-endian Mach-O files, which may be none.
  const std::vector<Image>& images() const { return images_; }
  // Null where it has none.
  const Image* image_for(Arch arch) const;

 private:
  std::vector<Image> images_;
};

// As Apple spells it: "arm64".
std::string arch_name(Arch arch);
std::string arch_name(const Image& image);

}  // namespace felloe::macho
