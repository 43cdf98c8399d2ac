#include "recipe/values.hpp"

#include <algorithm>
#include <cstdlib>

#include "linkage/elf/policy.hpp"
#include "recipe/node.hpp"
#include "recipe/toolchain_table.hpp"

namespace felloe::recipe {
namespace {

// Installers know 10.9 to 10.15, and from 11 on only the first number.
bool is_macos_release(const std::optional<Target>& target, const std::string& tag) {
  if (!target || !target->oldest || target->tag() != tag) return false;
  const Series oldest = *target->oldest;
  if (oldest.major >= 11) return oldest.minor == 0;
  const bool has_intel = target->is_universal || target->arch == Arch::x86_64;
  return has_intel && oldest >= Series{10, 9} && oldest <= Series{10, 15};
}

// A tag that promises an oldest C library is of use only where a policy says what that means.
std::optional<Target> buildable_target(const std::string& tag) {
  const auto target = Target::from_tag(tag);
  if (!target || target->libc == Libc::libsystem)
    return is_macos_release(target, tag) ? target : std::nullopt;
  if (target->oldest && !linkage::find_policy(tag)) return std::nullopt;
  return target;
}

}  // namespace

void refuse_value(std::string_view text, std::string_view what, const std::string& hint) {
  throw Error(fmt::format("\"{}\" is not {}", text, what), hint, ExitCode::usage);
}

const std::vector<Interpreter>& supported_pythons() {
  static const std::vector<Interpreter> pythons = [] {
    std::vector<Interpreter> all = toolchain_table().pythons;
    for (const auto& [python, platforms] : toolchain_table().newer_pythons) all.push_back(python);
    std::ranges::sort(all, {}, [](const Interpreter& python) {
      return std::pair(python.free_threaded, python.version);
    });
    return all;
  }();
  return pythons;
}

bool is_default_everywhere(const Interpreter& python) {
  return std::ranges::count(toolchain_table().pythons, python) != 0;
}

bool is_default_for(const Interpreter& python, const Target& target) {
  const auto& newer = toolchain_table().newer_pythons;
  return is_default_everywhere(python) ||
         (newer.contains(python) && glob_match_any(newer.at(python), target.tag()));
}

Strings names_of_pythons(const std::vector<Interpreter>& pythons) {
  Strings names;
  for (const Interpreter& python : pythons) names.push_back(python.name());
  return names;
}

std::optional<Interpreter> find_python(std::string_view text) {
  constexpr Series first_free_threaded{3, 13};
  constexpr unsigned largest_minor = 99;
  const std::string_view given = trim(text);
  for (Interpreter python = supported_pythons().front(); python.version.minor <= largest_minor;
       ++python.version.minor) {
    python.free_threaded = given.ends_with('t') && python.version >= first_free_threaded;
    const std::string name = python.name();
    if (has({name, python.abi_tag(), "python" + name, replace_all(name, ".", "")}, given))
      return python;
    const Interpreter pypy{Implementation::pypy, python.version};
    if (has({pypy.name(), pypy.label(), pypy.abi_tag()}, given)) return pypy;
  }
  return std::nullopt;
}

Interpreter parse_python(std::string_view text) {
  if (const auto python = find_python(text)) return *python;
  refuse_value(text, "a supported Python",
               fmt::format("the choices are {}, any later release, and PyPy as pypy3.11",
                           join(names_of_pythons(supported_pythons()), ", ")));
}

Platform parse_platform(std::string_view text) {
  for (const std::string& label : {std::string(text), fmt::format("{}_{}", text, host_arch())}) {
    if (const auto target = buildable_target(label)) return {*target, label};
  }
  Strings usual;
  for (const char* name :
       {"manylinux_2_28", "manylinux2014", "manylinux_2_34", "musllinux_1_2", "linux"}) {
    usual.push_back(fmt::format("{}_{}", name, host_arch()));
  }
  extend(usual,
         {"win_amd64", "macosx_11_0_arm64", "macosx_10_13_x86_64", "macosx_10_13_universal2"});
  refuse_value(text, "a platform that felloe builds for", suggest(text, usual));
}

Accelerator parse_accelerator(std::string_view text) {
  if (const auto accelerator = Accelerator::from_name(text)) return *accelerator;
  refuse_value(text, "an accelerator",
               "write cpu, or a name and version such as cuda12.9 or rocm6.4");
}

Compiler parse_compiler(std::string_view text) {
  constexpr std::uint64_t largest_major = 1'000'000;
  std::string rest = to_lower(text);
  Compiler compiler;
  for (const CompilerFamily family : all_values<CompilerFamily>()) {
    if (!rest.starts_with(name_of(family))) continue;
    compiler.family = family;
    rest.erase(0, name_of(family).size());
    break;
  }
  if (rest.find_first_of("-= ") == 0) rest.erase(0, 1);
  if (rest.empty()) return compiler;
  const auto number = parse_number(rest);
  if (!number || *number > largest_major)
    refuse_value(text, "a compiler", "write a name and major version, such as gcc14");
  compiler.major = static_cast<unsigned>(*number);
  return compiler;
}

CpuLevel parse_cpu_level(std::string_view text) {
  static const std::map<std::string, CpuLevel> aliases{{"", CpuLevel::baseline},
                                                       {"baseline", CpuLevel::baseline},
                                                       {"x86-64-v1", CpuLevel::baseline},
                                                       {"v2", CpuLevel::v2},
                                                       {"v3", CpuLevel::v3},
                                                       {"v4", CpuLevel::v4},
                                                       {"avx2", CpuLevel::v3},
                                                       {"avx512", CpuLevel::v4}};
  const std::string name = replace_all(to_lower(text), "_", "-");
  if (aliases.contains(name)) return aliases.at(name);
  if (const auto level = find_named<CpuLevel>(name)) return *level;
  refuse_value(text, "a CPU level",
               "the choices are avx2, avx512, " + join(all_names<CpuLevel>(), ", "));
}

double parse_duration(std::string_view text) {
  static const std::map<std::string_view, double> units{{"", 1},     {"s", 1},    {"m", 60},
                                                        {"min", 60}, {"h", 3600}, {"d", 86400}};
  const std::string number(text.substr(0, text.find_first_not_of("0123456789.")));
  const auto unit = units.find(trim(text.substr(number.size())));
  char* end = nullptr;
  const double value = std::strtod(number.c_str(), &end);
  if (number.empty() || *end != '\0' || unit == units.end() || value > 1e9) {
    refuse_value(text, "a length of time",
                 "write seconds, or a number and a unit such as 45m or 2h");
  }
  return value * unit->second;
}

}  // namespace felloe::recipe
