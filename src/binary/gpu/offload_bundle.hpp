// Clang's offload bundle, in which HIP programs keep their code. All numbers are little-endian.
//
//   plain        "__CLANG_OFFLOAD_BUNDLE__", u64 count, and for each entry:
//                u64 offset, u64 size, u64 length of the id, id
//   compressed   "CCOB", u16 version, u16 method, sizes, u64 hash, then a plain bundle as a stream
//   sizes        version 1: u32 plain size.  2: u32 whole size, u32 plain size.  3: both as u64
//
// One stream holds all targets, so each is charged its share of the compressed size.
#pragma once

#include <cstdint>

#include "binary/gpu/code.hpp"

namespace felloe::gpu {

bool starts_offload_bundle(ByteView bytes);

// Adds the bundle that `bytes` begins with to `code`, and returns its length.
std::uint64_t read_offload_bundle(ByteView bytes, Code& code);

}  // namespace felloe::gpu
