#include "jobs/code_findings.hpp"

#include <algorithm>

#include "base/data_file.hpp"
#include "diff/outline.hpp"
#include "scan/rules.hpp"
#include "toolchain/gcc_flags.hpp"

namespace felloe::jobs {
namespace {

using wrapper::GpuChoice;
using UnitTest = std::function<bool(const Unit&)>;

const Json& facts() {
  static const Json data = read_data_file("compiled_code.toml");
  return data;
}

// Whether it holds for all of the binary's own files. Static libraries count only where it has
// none.
bool holds_throughout(const CompiledBinary& binary, const UnitTest& test) {
  const bool has_own_files = !std::ranges::all_of(binary.units, &Unit::is_in_archive);
  return !binary.units.empty() && std::ranges::all_of(binary.units, [&](const Unit& unit) {
    return (has_own_files && unit.is_in_archive) || test(unit);
  });
}

bool checks_cpu(const CompiledBinary& binary) {
  const auto outline = diff::outline_of(binary.bytes);
  if (!outline) return false;
  const auto queries = facts().at("cpu-queries").get<Strings>();
  return std::ranges::any_of(outline->sections, [&](const diff::Part& section) {
    if (section.name == ".text") return has_cpuid(section.bytes);
    return has({".dynstr", ".rodata", ".rdata", ".idata"}, section.name) &&
           std::ranges::any_of(queries, [&](const std::string& query) {
             return contains(section.bytes.text(), query);
           });
  });
}

// "AVX2, AVX and 9 more" for macros such as __AVX2__
std::string name_sets(const Strings& macros) {
  constexpr std::size_t most_named = 2;
  Strings names;
  for (const std::string& macro : macros) {
    if (names.size() < most_named) names.push_back(replace_all(macro, "__", ""));
  }
  if (macros.size() <= most_named) return join(names, " and ");
  return fmt::format("{} and {} more", join(names, ", "), macros.size() - most_named);
}

class CpuJudge {
 public:
  explicit CpuJudge(const CodeQuestion& question) : question_(question) {}

  void judge(const CompiledBinary& binary, scan::FindingCollector& collector) {
    const auto unit = std::ranges::find_if(binary.units, is_raised_);
    if (unit == binary.units.end()) return;
    const bool is_whole = holds_throughout(binary, is_raised_);
    if (is_whole ? is_chosen_at_run_time(binary) : may_be_guarded(binary)) return;

    const std::string flags = join(unit->code.cpu_flags, " ");
    const std::string part = is_whole ? "it" : unit->source.filename().string();
    scan::Finding& finding = collector.add(
        "FE7002",
        fmt::format("{} was compiled with {}, and so may crash on a CPU without {}{}", part, flags,
                    name_sets(extra_sets(*unit)), is_whole ? "" : "; nothing checks the CPU"));
    if (!is_certain()) finding.level = scan::Level::warning;
  }

 private:
  // The instruction sets that its flags allow, beyond those of the recipe's level.
  const Strings& extra_sets(const Unit& unit) {
    const auto [entry, is_new] = extra_sets_.try_emplace({unit.compiler, unit.code.cpu_flags});
    if (!is_new || unit.code.cpu_flags.empty()) return entry->second;
    Strings flags = toolchain::cpu_flags(question_.settings.code);
    const Strings allowed = question_.macros(unit.compiler, flags);
    extend(flags, unit.code.cpu_flags);
    const Strings defined = question_.macros(unit.compiler, flags);
    for (const std::string& pattern : facts().at("instruction-sets").get<Strings>()) {
      for (const std::string& macro : defined) {
        if (glob_match(pattern, macro) && !has(allowed, macro)) entry->second.push_back(macro);
      }
    }
    return entry->second;
  }

  // Projects also build a module for each CPU level, or one for AES beside one that asks the CPU.
  bool is_chosen_at_run_time(const CompiledBinary& binary) {
    std::set<fs::path> sources;
    for (const Unit& unit : binary.units) {
      if (is_raised_(unit)) sources.insert(unit.source);
    }
    const auto is_plain_twin = [&](const Unit& unit) {
      return sources.contains(unit.source) && !is_raised_(unit);
    };
    return std::ranges::any_of(question_.binaries, [&](const CompiledBinary& other) {
      if (holds_throughout(other, is_raised_)) return false;
      return std::ranges::any_of(other.units, is_plain_twin) ||
             (!question_.are_dependencies && !other.units.empty() && checks_cpu(other));
    });
  }

  bool may_be_guarded(const CompiledBinary& binary) {
    if (binary.bytes.empty()) return true;
    if (!anything_checks_cpu_)
      anything_checks_cpu_ = std::ranges::any_of(question_.binaries, checks_cpu);
    return *anything_checks_cpu_ || is_chosen_at_run_time(binary);
  }

  // Then no part of the wheel's code could run on an older CPU.
  bool is_certain() {
    const auto pervasive = facts().at("pervasive-sets").get<Strings>();
    const UnitTest is_pervasive = [&](const Unit& unit) {
      return std::ranges::any_of(extra_sets(unit),
                                 [&](const std::string& macro) { return has(pervasive, macro); });
    };
    return !question_.are_dependencies &&
           std::ranges::all_of(question_.binaries, [&](const CompiledBinary& binary) {
             return holds_throughout(binary, is_pervasive);
           });
  }

  const CodeQuestion& question_;
  const UnitTest is_raised_ = [this](const Unit& unit) { return !extra_sets(unit).empty(); };
  std::map<std::pair<fs::path, Strings>, Strings> extra_sets_;
  std::optional<bool> anything_checks_cpu_;
};

void check_native_cpu(const CompiledBinary& binary, scan::FindingCollector& collector) {
  for (const Unit& unit : binary.units) {
    if (unit.code.native_flags.empty()) continue;
    collector.add("FE7001", fmt::format("felloe left {} out, which would have tied it to the CPU "
                                        "of the build machine",
                                        unit.code.native_flags[0]));
    return;
  }
}

void check_optimisation(const CompiledBinary& binary, scan::FindingCollector& collector) {
  const UnitTest is_unoptimised = [](const Unit& unit) { return unit.code.is_unoptimised; };
  const auto count = static_cast<std::size_t>(std::ranges::count_if(binary.units, is_unoptimised));
  // A single file may need -O0, to avoid a compiler's bug or to keep its timing.
  if (2 * count <= binary.units.size() && !holds_throughout(binary, is_unoptimised)) return;
  collector.add("FE7004", fmt::format("it is not optimised: -O0 was given for {} of its {}", count,
                                      count_of(binary.units.size(), "file")));
}

bool is_default_target(const std::string& target, const Accelerator& accelerator) {
  std::string number;
  for (const Json& row : facts().at("nvcc-defaults")) {
    if (row.at("cuda").get<unsigned>() <= accelerator.version.major)
      number = std::to_string(row.at("target").get<unsigned>());
  }
  return target == "sm_" + number || target == "compute_" + number ||
         has(facts().at("hipcc-defaults").get<Strings>(), target);
}

// CMake and PyTorch look the default or the machine's GPU up themselves, and then name it like any
// other target. So the binary's code counts, beside what the wrapper saw.
std::optional<std::string> find_gpu_cause(const CompiledBinary& binary, const Strings& targets,
                                          const CodeQuestion& question) {
  const auto has_choice = [&](GpuChoice choice) {
    return std::ranges::any_of(binary.units,
                               [&](const Unit& unit) { return unit.code.gpu == choice; });
  };
  const auto is_default = [&](const std::string& target) {
    return is_default_target(target, question.settings.accelerator);
  };
  const bool is_portable = question.settings.target.is_portable();
  if (has_choice(GpuChoice::native) && (is_portable || !question.machine_has_gpu)) {
    return question.machine_has_gpu ? "the target `native` chose the build machine's GPU"
                                    : "the target `native` found no GPU on the build machine";
  }
  if (std::ranges::all_of(targets, is_default) ||
      (has_choice(GpuChoice::compilers_default) && std::ranges::any_of(targets, is_default)))
    return "that is the compiler's default";
  std::set<std::string> processors;
  for (const std::string& target : targets) processors.insert(target.substr(target.find('_') + 1));
  if (is_portable && question.machine_has_gpu && processors.size() == 1)
    return "the build may have taken that from this machine's GPU";
  return std::nullopt;
}

void check_gpu_targets(const CompiledBinary& binary, const CodeQuestion& question,
                       scan::FindingCollector& collector) {
  const auto outline = diff::outline_of(binary.bytes);
  if (!outline) return;
  Strings targets;
  for (const diff::Part& target : outline->gpu_targets) targets.push_back(target.name);
  if (targets.empty()) return;
  if (const auto cause = find_gpu_cause(binary, targets, question))
    collector.add("FE7003", fmt::format("it has GPU code for {}: {}", join(targets, ", "), *cause));
}

}  // namespace

// Its two bytes also occur at the start of a 32-bit displacement. The last byte of such a number is
// 00 or ff, which the second byte of the instruction after a real cpuid seldom is.
bool has_cpuid(ByteView code) {
  const std::string_view text = code.text();
  constexpr std::string_view cpuid = "\x0f\xa2";
  for (std::size_t at = text.find(cpuid); at != std::string_view::npos && at + 3 < text.size();
       at = text.find(cpuid, at + 1)) {
    if (text[at + 3] != '\0' && text[at + 3] != '\xff') return true;
  }
  return false;
}

scan::Findings judge_code(const CodeQuestion& question) {
  const toolchain::Settings& settings = question.settings;
  scan::Findings findings;
  CpuJudge cpu(question);
  for (const CompiledBinary& binary : question.binaries) {
    scan::FindingCollector collector(findings, binary.name);
    check_native_cpu(binary, collector);
    if (settings.target.is_portable()) cpu.judge(binary, collector);
    if (settings.code.type != recipe::BuildType::debug) check_optimisation(binary, collector);
    // The repair holds a wheel to the targets that the recipe names.
    if (settings.accelerator.is_gpu() && settings.code.gpu_targets.empty())
      check_gpu_targets(binary, question, collector);
  }
  return findings;
}

}  // namespace felloe::jobs
