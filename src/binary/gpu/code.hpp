// The GPU code that a program carries, read from the bytes of its sections. Nothing here knows the
// file format around those sections.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"

namespace felloe::gpu {

enum class Kind {
  cubin,   // NVIDIA machine code: sm_90, sm_90a, sm_100f
  ptx,     // compiled by the driver: compute_90
  lto_ir,  // must be linked before it runs: lto_90
  amdgpu,  // AMD machine code: gfx90a, gfx90a:xnack-, gfx11-generic
  spirv,   // compiled by the HIP runtime: amdgcnspirv
};

std::string_view kind_name(Kind kind);  // "cubin", "PTX", "LTO IR", "AMDGPU", "SPIR-V"

struct Target {
  Kind kind = Kind::cubin;
  std::string name;
  std::uint64_t bytes = 0;   // as stored, so after compression
  std::uint64_t images = 0;  // usually one for each source file
};

struct CudaVersion {
  unsigned major = 0;
  unsigned minor = 0;

  std::string text() const;  // "12.8"
  auto operator<=>(const CudaVersion&) const = default;
};

struct Code {
  std::vector<Target> targets;  // each name once; by kind, then oldest first
  // The newest toolkit that made any of it. Machine code needs a driver of this major version,
  // and PTX needs a driver of this very version or a later one.
  std::optional<CudaVersion> cuda;

  bool empty() const { return targets.empty(); }
  void add(const Target& target);
  void add(const Code& more);
};

// Whether a section of this name holds GPU code: .nv_fatbin, __nv_relfatbin, .hip_fatbin, and the
// eight-letter forms that PE files have.
bool is_code_section(std::string_view name);

// Reads any such section; its content tells the format. Throws Error where it is malformed.
Code read_code(ByteView section);

}  // namespace felloe::gpu
