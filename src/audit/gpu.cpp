#include "audit/gpu.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "binary/gpu/coverage.hpp"

namespace felloe::audit {
namespace {

bool is_amd(const gpu::Target& target) {
  return target.kind == gpu::Kind::amdgpu || target.kind == gpu::Kind::spirv;
}

std::string target_names(const gpu::Code& code) {
  Strings names;
  for (const gpu::Target& target : code.targets) names.push_back(target.name);
  return join(names, ", ");
}

}  // namespace

gpu::Code gpu_code_of(const linkage::Binary& binary) {
  gpu::Code code;
  for (const linkage::Section& section : binary.sections()) {
    if (section.kind != linkage::Section::Kind::gpu_code) continue;
    within(fmt::format("{}: {}", binary.name(), section.name),
           [&] { code.add(gpu::read_code(binary.bytes.sub(section.offset, section.size))); });
  }
  return code;
}

bool is_own(const linkage::Format& format, const linkage::Binary& binary) {
  const std::string_view name = linkage::base_name(binary.member);
  return binary.file.empty() && format.original_name(name) == name;
}

GpuSurvey survey_gpu_code(const linkage::Format& format,
                          const std::vector<const linkage::Binary*>& binaries, bool strict) {
  GpuSurvey survey;
  for (const linkage::Binary* binary : binaries) {
    try {
      gpu::Code code = gpu_code_of(*binary);
      if (code.empty()) continue;
      survey.files.push_back({binary->name(), std::move(code), is_own(format, *binary)});
    } catch (const Error& error) {
      if (strict) throw;
      survey.unreadable.emplace_back(error.what());
    }
  }
  return survey;
}

Strings missing_gpu_targets(const std::vector<GpuFile>& files, const Strings& wanted) {
  Strings lines;
  for (const std::string& target : wanted) {
    gpu::find_target({}, target);  // refuses a name that is no target
    const bool amd = target.starts_with("gfx") || target.starts_with("amd");
    std::vector<const GpuFile*> judged;
    for (const GpuFile& file : files) {
      const auto of_vendor = [&](const gpu::Target& present) { return is_amd(present) == amd; };
      if (std::ranges::any_of(file.code.targets, of_vendor)) judged.push_back(&file);
    }
    if (std::ranges::any_of(judged, &GpuFile::own)) {
      std::erase_if(judged, [](const GpuFile* file) { return !file->own; });
    }
    if (judged.empty()) lines.push_back(fmt::format("no binary has code for {}", target));
    for (const GpuFile* file : judged) {
      const gpu::Match match = gpu::find_target(file->code, target);
      if (match.covered()) continue;
      lines.push_back(fmt::format(
          "{} has no code for {}, only {}{}", file->name, target, target_names(file->code),
          match.by.empty() ? "" : fmt::format("; the driver would have to compile {}", match.by)));
    }
  }
  return lines;
}

}  // namespace felloe::audit
