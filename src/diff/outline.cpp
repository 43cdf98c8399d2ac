#include "diff/outline.hpp"

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "binary/gpu/code.hpp"
#include "linkage/format.hpp"
#include "zip/format.hpp"

namespace felloe::diff {
namespace {

std::vector<Part> gpu_targets_in(const std::vector<Part>& sections) {
  gpu::Code code;
  for (const Part& section : sections) {
    if (gpu::is_code_section(section.name)) code.add(gpu::read_code(section.bytes));
  }
  std::vector<Part> targets;
  for (const gpu::Target& target : code.targets) targets.push_back({target.name, target.bytes});
  return targets;
}

}  // namespace

void BinaryOutline::add_section(std::string_view name, std::uint64_t size, ByteView bytes) {
  const unsigned number = ++name_counts_[std::string(name)];
  const std::string suffix = number > 1 ? fmt::format(" #{}", number) : "";
  sections.push_back({zip::printable(name) + suffix, size, bytes});
}

void BinaryOutline::add_fact(std::string_view kind, std::string_view value) {
  if (!value.empty()) facts.push_back(fmt::format("{} {}", kind, value));
}

std::optional<BinaryOutline> outline_of(ByteView bytes) {
  const std::optional<Os> os = linkage::os_of_bytes(bytes);
  if (!os) return std::nullopt;
  try {
    BinaryOutline outline = read_outline(*os, bytes);
    outline.gpu_targets = gpu_targets_in(outline.sections);
    return outline;
  } catch (const Error&) {
    check_interrupt();
    return std::nullopt;
  }
}

}  // namespace felloe::diff
