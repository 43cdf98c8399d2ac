#include "binary/gpu/code.hpp"

#include <algorithm>
#include <tuple>

#include "base/error.hpp"
#include "binary/gpu/fatbin.hpp"
#include "binary/gpu/offload_bundle.hpp"
#include "binary/limit.hpp"

namespace felloe::gpu {
namespace {

// Real code has a few dozen. The limit keeps the cost of a section in step with its size.
constexpr Limit target_limit{1000, "GPU targets"};

// Numbers without leading zeros compare by length first: sm_90a is before sm_100, and gfx90a,
// whose number is hexadecimal, before gfx1030.
auto rank(const Target& target) {
  const std::string_view name = target.name;
  const std::size_t end =
      target.kind == Kind::amdgpu ? name.find_first_of(":-") : name.find_last_of("0123456789") + 1;
  return std::tuple(target.kind, std::min(end, name.size()), name);
}

std::uint64_t read_container(ByteView section, std::uint64_t offset, Code& code) {
  const ByteView rest = section.from(offset);
  if (starts_fatbin(rest)) {
    return within(fmt::format("the CUDA fat binary at offset {}", offset),
                  [&] { return read_fatbin(rest, code); });
  }
  if (starts_offload_bundle(rest)) {
    return within(fmt::format("the offload bundle at offset {}", offset),
                  [&] { return read_offload_bundle(rest, code); });
  }
  fail("neither a CUDA fat binary nor an offload bundle starts at offset {}", offset);
}

}  // namespace

std::string_view kind_name(Kind kind) {
  switch (kind) {
    case Kind::cubin:
      return "cubin";
    case Kind::ptx:
      return "PTX";
    case Kind::lto_ir:
      return "LTO IR";
    case Kind::amdgpu:
      return "AMDGPU";
    case Kind::spirv:
      break;
  }
  return "SPIR-V";
}

std::string CudaVersion::text() const {
  return fmt::format("{}.{}", major, minor);
}

void Code::add(const Target& target) {
  const auto place =
      std::lower_bound(targets.begin(), targets.end(), target,
                       [](const Target& a, const Target& b) { return rank(a) < rank(b); });
  if (place != targets.end() && place->name == target.name) {
    place->bytes += target.bytes;
    place->images += target.images;
    return;
  }
  target_limit.check(targets.size() + 1);
  targets.insert(place, target);
}

void Code::add(const Code& more) {
  for (const Target& target : more.targets) add(target);
  cuda = std::max(cuda, more.cuda);
}

bool is_code_section(std::string_view name) {
  constexpr std::size_t pe_name_size = 8;
  for (const std::string_view known : {".nv_fatbin", "__nv_relfatbin", ".hip_fatbin"}) {
    if (name == known || name == known.substr(0, pe_name_size)) return true;
  }
  return false;
}

// The linker joins one container for each source file, with zeros between them for alignment.
Code read_code(ByteView section) {
  Code code;
  for (std::size_t offset = 0;;) {
    offset = section.text().find_first_not_of('\0', offset);
    if (offset == std::string_view::npos) return code;
    offset += read_container(section, offset, code);
  }
}

}  // namespace felloe::gpu
