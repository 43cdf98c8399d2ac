#include "recipe/values.hpp"

#include <algorithm>
#include <cstdlib>
#include <ctime>

#include "base/encoding.hpp"
#include "binary/gpu/coverage.hpp"
#include "linkage/elf/policy.hpp"
#include "recipe/node.hpp"
#include "wheel/name.hpp"
#include "wheel/version.hpp"

namespace felloe::recipe {
namespace {

[[noreturn]] void refuse(std::string_view text, std::string_view what, const std::string& hint) {
  throw Error(fmt::format("\"{}\" is not {}", text, what), hint, ExitCode::usage);
}

std::string without_prefix(const std::string& text, const Strings& prefixes) {
  for (const std::string& prefix : prefixes) {
    if (text.starts_with(prefix)) return text.substr(prefix.size());
  }
  return text;
}

std::vector<CpuLevel> cpu_levels() {
  const std::string v2 = "cx16 popcnt pni ssse3 sse4_1 sse4_2";
  const std::string v3 = v2 + " avx avx2 bmi1 bmi2 f16c fma movbe";
  const std::string v4 = v3 + " avx512f avx512bw avx512cd avx512dq avx512vl";
  return {{"x86-64", 1, {}, {}},
          {"sse3", 2, {"-msse3"}, {"pni"}},
          {"x86-64-v2", 2, {"-march=x86-64-v2"}, split_words(v2)},
          {"avx", 3, {"-march=x86-64-v2", "-mavx"}, split_words(v2 + " avx")},
          {"x86-64-v3", 3, {"-march=x86-64-v3"}, split_words(v3)},
          {"x86-64-v4", 4, {"-march=x86-64-v4"}, split_words(v4)}};
}

std::string nightly_date(const std::string& text) {
  if (text == "false") return "";
  std::string date =
      text == "true" ? utc_text(std::time(nullptr), "%Y%m%d") : replace_all(text, "-", "");
  if (!parse_number(date)) refuse(text, "a date", "write true, or a date such as 2026-01-31");
  return date;
}

}  // namespace

const Strings& supported_pythons() {
  static const Strings all = split_words("3.9 3.10 3.11 3.12 3.13 3.14 3.13t 3.14t");
  return all;
}

std::string parse_python(std::string_view text) {
  for (const std::string& python : supported_pythons()) {
    if (has({python, python_tag(python), "python" + python, python_tag(python).substr(2)},
            trim(text)))
      return python;
  }
  refuse(text, "a supported Python", "the choices are " + join(supported_pythons(), ", "));
}

std::string python_tag(const std::string& python) {
  return "cp" + replace_all(python, ".", "");
}

std::string python_number(const std::string& python) {
  return replace_all(python, "t", "");
}

Platform parse_platform(std::string_view text) {
  static const Variables windows{
      {"win_amd64", "x86_64"}, {"win32", "i686"}, {"win_arm64", "aarch64"}};
  if (const auto found = windows.find(std::string(text)); found != windows.end())
    return {found->first, found->first, found->second, ""};
  for (const std::string& spelled :
       {std::string(text), fmt::format("{}_{}", text, host_architecture())}) {
    if (const auto policy = linkage::find_policy(spelled)) {
      const bool glibc = policy->target().libc == Libc::glibc;
      return {policy->tag(), spelled, name_of(policy->target().arch),
              glibc ? policy->libc_version().text() : ""};
    }
    if (spelled.starts_with("linux_") && has(all_names<Arch>(), spelled.substr(6))) {
      return {spelled, spelled, spelled.substr(6), ""};
    }
  }
  Strings usual;
  for (const char* name :
       {"manylinux_2_28", "manylinux2014", "manylinux_2_34", "musllinux_1_2", "linux"}) {
    usual.push_back(fmt::format("{}_{}", name, host_architecture()));
  }
  usual.emplace_back("win_amd64");
  refuse(text, "a platform that felloe builds for", suggest(text, usual));
}

Accelerator parse_accelerator(std::string_view text) {
  if (text == "cpu") return {"cpu", ""};
  const std::string kind(text.substr(0, 4));
  const Strings numbers = split(text.substr(kind.size()), ".");
  const bool numbered = std::ranges::all_of(
      numbers, [](const std::string& part) { return parse_number(part).has_value(); });
  if (!has({"cuda", "rocm"}, kind) || numbers.size() < 2 || numbers.size() > 3 || !numbered) {
    refuse(text, "an accelerator", "write cpu, or a name and version such as cuda12.9 or rocm6.4");
  }
  return {kind, numbers[0] + "." + numbers[1]};
}

Compiler parse_compiler(std::string_view text) {
  const std::string name = to_lower(text);
  const std::string major = without_prefix(without_prefix(name, {"gcc", "clang"}), {"-", "=", " "});
  if (!major.empty() && !parse_number(major))
    refuse(text, "a compiler", "write a name and major version, such as gcc14");
  return {name.starts_with("clang") ? "clang" : "gcc", major};
}

const CpuLevel& parse_cpu_level(std::string_view text) {
  static const std::vector<CpuLevel> levels = cpu_levels();
  static const Variables aliases{{"", "x86-64"},          {"baseline", "x86-64"},
                                 {"x86-64-v1", "x86-64"}, {"v2", "x86-64-v2"},
                                 {"v3", "x86-64-v3"},     {"v4", "x86-64-v4"},
                                 {"avx2", "x86-64-v3"},   {"avx512", "x86-64-v4"}};
  const std::string name = replace_all(to_lower(text), "_", "-");
  Strings names{"avx2", "avx512"};
  for (const CpuLevel& level : levels) {
    if (level.name == (aliases.contains(name) ? aliases.at(name) : name)) return level;
    names.push_back(level.name);
  }
  refuse(text, "a CPU level", "the choices are " + join(names, ", "));
}

double parse_duration(std::string_view text) {
  static const std::map<std::string_view, double> units{{"", 1},     {"s", 1},    {"m", 60},
                                                        {"min", 60}, {"h", 3600}, {"d", 86400}};
  const std::string number(text.substr(0, text.find_first_not_of("0123456789.")));
  const auto unit = units.find(trim(text.substr(number.size())));
  char* end = nullptr;
  const double value = std::strtod(number.c_str(), &end);
  if (number.empty() || *end != '\0' || unit == units.end() || value > 1e9) {
    refuse(text, "a length of time", "write seconds, or a number and a unit such as 45m or 2h");
  }
  return value * unit->second;
}

std::string normal_value(const Key& key, const std::string& text) {
  if (text.empty() && !key.name.ends_with("timeout") && key.name != "environment.kind") return text;
  switch (key.form) {
    case Form::choice:
      if (!has(split_words(key.choices), to_lower(text)))
        refuse(text, "one of its choices", suggest(text, split_words(key.choices)));
      return to_lower(text);
    case Form::duration:
      parse_duration(text);
      break;
    case Form::count:
      if (!parse_number(text) || text.size() > 6) refuse(text, "a whole number", "");
      break;
    case Form::name:
      if (!wheel::is_valid_name(text))
        refuse(text, "a valid name", "use letters and digits, with . _ or - between them");
      break;
    case Form::version:
      if (!wheel::Version::try_parse(without_prefix(text, {">="})))
        refuse(text, "a version", "write one such as 1.2.3");
      return without_prefix(text, {">="});
    case Form::local_version:
      if (!wheel::parse_local_label(without_prefix(text, {"+"})))
        refuse(text, "a local version", "use letters, digits and dots, as in cu129");
      return without_prefix(text, {"+"});
    case Form::nightly:
      return nightly_date(text);
    case Form::compiler:
      return parse_compiler(text).family + parse_compiler(text).major;
    case Form::cpu_level:
      return parse_cpu_level(text).name;
    case Form::gpu_target:
      gpu::find_target({}, text);
      break;
    case Form::cxx11_abi:
      if (!has({"true", "false", "1", "0"}, text)) refuse(text, "true or false", "");
      return has({"true", "1"}, text) ? "true" : "false";
    case Form::variable:
      if (text.find_first_of("= ") != std::string::npos)
        refuse(text, "the name of a variable", "values go into build.env");
      break;
    case Form::requirement:
      if (contains(text, "\n")) refuse(text, "one requirement", "write a list");
      break;
    case Form::text:
    case Form::command:
      break;
  }
  return text;
}

}  // namespace felloe::recipe
