// NVIDIA's fat binary. NVIDIA documents no layout: this one is what nvcc 11 to 13 write, checked
// against cuobjdump. All numbers are little-endian.
//
//   container   0 u32 magic   4 u16 version   6 u16 header size   8 u64 size of the images
//   image       0 u16 kind    4 u32 header size   8 u64 padded size   16 u32 compressed size
//              24 u16 minor  26 u16 major version of the code   28 u32 architecture   40 u64 flags
//
// The header alone names an image's target. Only the toolkit's version is inside a cubin, so the
// front of one cubin in each container is expanded.
#pragma once

#include <cstdint>

#include "binary/gpu/code.hpp"

namespace felloe::gpu {

bool starts_fatbin(ByteView bytes);

// Adds the container that `bytes` begins with to `code`, and returns its length.
std::uint64_t read_fatbin(ByteView bytes, Code& code);

}  // namespace felloe::gpu
