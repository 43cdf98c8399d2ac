#include "binary/gpu/coverage.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace felloe::gpu {
namespace {

struct NvidiaName {
  Kind kind = Kind::cubin;
  std::uint64_t number = 0;  // the compute capability times ten
  char scope = 0;            // 'a' for this architecture alone, 'f' for its family, or none
};

std::optional<NvidiaName> parse_nvidia(std::string_view name) {
  auto parts = split_once(name, "_");
  if (!parts) return std::nullopt;
  auto [prefix, digits] = *parts;
  if (prefix != "sm" && prefix != "compute" && prefix != "lto") return std::nullopt;
  NvidiaName parsed;
  if (prefix != "sm") parsed.kind = prefix == "lto" ? Kind::lto_ir : Kind::ptx;
  if (digits.ends_with('a') || digits.ends_with('f')) {
    parsed.scope = digits.back();
    digits.remove_suffix(1);
  }
  parsed.number = parse_number(digits).value_or(0);
  return parsed.number >= 10 ? std::optional(parsed) : std::nullopt;
}

// NVIDIA promises no binary compatibility to or from its Tegra chips.
bool is_tegra(std::uint64_t number) {
  constexpr std::array<std::uint64_t, 7> tegra{32, 53, 62, 72, 87, 101, 110};
  return std::find(tegra.begin(), tegra.end(), number) != tegra.end();
}

bool runs_on(const NvidiaName& code, std::uint64_t gpu) {
  if (code.number == gpu) return true;
  if (code.number > gpu || code.scope == 'a') return false;
  if (code.kind == Kind::ptx && code.scope == 0) return true;
  return code.number / 10 == gpu / 10 && !is_tegra(code.number) && !is_tegra(gpu);
}

// A request for sm_90a is a request for its extra instructions, which plain sm_90 code lacks.
Coverage nvidia_coverage(const Target& target, const NvidiaName& wanted) {
  const auto code = parse_nvidia(target.name);
  if (!code || code->kind == Kind::lto_ir || wanted.kind != Kind::cubin) return Coverage::none;
  if (wanted.scope != 0 && code->scope != wanted.scope) return Coverage::none;
  if (!runs_on(*code, wanted.number)) return Coverage::none;
  return code->kind == Kind::cubin ? Coverage::compatible : Coverage::compiled_on_load;
}

struct AmdName {
  std::string processor;
  Strings features;  // "xnack-"
};

std::optional<AmdName> parse_amd(std::string_view name) {
  if (name == "amdgcnspirv") return AmdName{std::string(name), {}};
  if (!glob_match("gfx[1-9]??*", name)) return std::nullopt;
  const Strings fields = split(name, ":");
  AmdName parsed{fields.front(), {fields.begin() + 1, fields.end()}};
  const std::string number = replace_all(parsed.processor.substr(3), "-generic", "");
  if (number.find_first_not_of("0123456789abcdef-") != std::string::npos) return std::nullopt;
  for (const std::string& feature : parsed.features) {
    if (!glob_match_any({"xnack[+-]", "sramecc[+-]"}, feature)) return std::nullopt;
  }
  return parsed;
}

bool generic_runs_on(std::string_view generic, std::string_view processor) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 7> members{{
      {"gfx9-generic", "gfx90[02469c]"},
      {"gfx9-4-generic", "gfx942"},
      {"gfx9-4-generic", "gfx950"},
      {"gfx10-1-generic", "gfx101[0-3]"},
      {"gfx10-3-generic", "gfx103[0-6]"},
      {"gfx11-generic", "gfx11[05][0-3]"},
      {"gfx12-generic", "gfx120[01]"},
  }};
  return std::any_of(members.begin(), members.end(), [&](const auto& member) {
    return member.first == generic && glob_match(member.second, processor);
  });
}

// Code that names no mode runs in both. A GPU runs with xnack off unless it is asked otherwise.
bool modes_agree(const Strings& code, const Strings& wanted) {
  if (has(code, "xnack+") && !has(wanted, "xnack+")) return false;
  if (has(code, "xnack-") && has(wanted, "xnack+")) return false;
  if (has(code, "sramecc+") && has(wanted, "sramecc-")) return false;
  return !has(code, "sramecc-") || !has(wanted, "sramecc+");
}

Coverage amd_coverage(const Target& target, const AmdName& wanted) {
  if (target.kind == Kind::spirv) return Coverage::compiled_on_load;
  const auto code = parse_amd(target.name);
  if (!code || !modes_agree(code->features, wanted.features)) return Coverage::none;
  const bool runs =
      code->processor == wanted.processor || generic_runs_on(code->processor, wanted.processor);
  return runs ? Coverage::compatible : Coverage::none;
}

}  // namespace

Match find_target(const Code& code, std::string_view wanted) {
  const auto nvidia = parse_nvidia(wanted);
  const auto amd = parse_amd(wanted);
  if (!nvidia && !amd) {
    throw Error(fmt::format("'{}' is not a GPU target", wanted),
                "targets look like sm_90, sm_90a, compute_90, gfx942 or gfx90a:xnack-",
                ExitCode::usage);
  }
  Match best;
  for (const Target& target : code.targets) {
    if (target.name == wanted) return {Coverage::exact, target.name};
    const Coverage coverage =
        nvidia ? nvidia_coverage(target, *nvidia) : amd_coverage(target, *amd);
    if (coverage != Coverage::none && coverage >= best.coverage) best = {coverage, target.name};
  }
  return best;
}

}  // namespace felloe::gpu
