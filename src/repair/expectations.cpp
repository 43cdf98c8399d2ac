#include "repair/expectations.hpp"

#include <algorithm>
#include <set>

#include "base/abridge.hpp"
#include "base/error.hpp"
#include "repair/expectations/build_traces.hpp"

namespace felloe::repair {
namespace {

using Family = ExpectedCompiler::Family;

AcceleratorKind accelerator_of(const std::string& gpu_target) {
  const bool is_amd = gpu_target.starts_with("gfx") || gpu_target.starts_with("amdgcn");
  return is_amd ? AcceleratorKind::rocm : AcceleratorKind::cuda;
}

void check_gpu(const RepairResult& repaired, const Accelerator& accelerator,
               const std::string& wheel_name) {
  if (!accelerator.is_gpu() || repaired.links_gpu || repaired.links_driver) return;
  if (std::ranges::count(repaired.gpu_targets, accelerator.kind, accelerator_of) != 0) return;
  throw Error(fmt::format("{} has no GPU code and links no GPU library, though it is built for {}",
                          wheel_name, accelerator.name()),
              "turn the project's GPU option on, in build.env or build.config-settings");
}

void check_python(const BuildTraces& traces, const wheel::WheelName& wheel,
                  const std::string& member) {
  if (!traces.abi_tag || has(wheel.abi_tags, *traces.abi_tag)) return;
  if (has(wheel.abi_tags, "abi3") || has(wheel.abi_tags, "abi3t")) {
    throw Error(fmt::format("{} is tagged for the stable ABI, but only {} imports {}",
                            wheel.file_name(), *traces.abi_tag, member),
                "build the module for the limited API, so that it is named *.abi3.so: with "
                "setuptools, give its Extension py_limited_api=True and define Py_LIMITED_API. Or "
                "drop the abi3 tag. If the file is left from an earlier build, source.exclude "
                "leaves it out");
  }
  throw Error(fmt::format("{} holds {}, which is for another Python", wheel.file_name(), member),
              "an earlier build may have left it in the source; source.exclude leaves it out");
}

// A binary that uses both ABIs passes, since privately linked parts of a new libstdc++ do so.
void check_string_abi(const BuildTraces& traces, bool wants_cxx11, const std::string& wheel_name,
                      const std::string& member) {
  const std::string& wanted = wants_cxx11 ? traces.cxx11_abi_symbol : traces.old_abi_symbol;
  const std::string& unwanted = wants_cxx11 ? traces.old_abi_symbol : traces.cxx11_abi_symbol;
  if (wanted.empty() && !unwanted.empty())
    fail("{} in {} uses {}, though cxx11-abi is {}", member, wheel_name, unwanted, wants_cxx11);
}

// A glob for how the compiler names itself, up to its version.
std::string signature_of(Family family) {
  switch (family) {
    case Family::gcc:
      return "GCC: *) ";
    case Family::clang:
      return "*clang version ";
  }
  return {};
}

// The compilers of start-up files and of ready-made binaries name themselves too. So only the lack
// of the chosen one in the whole wheel shows anything.
void check_compiler(const std::set<std::string>& tools, const ExpectedCompiler& compiler,
                    const std::string& wheel_name, Strings& warnings) {
  const std::string version = compiler.major.empty() ? "*" : compiler.major + ".*";
  const Strings any_compiler{signature_of(Family::gcc) + "*", signature_of(Family::clang) + "*"};
  Strings others;
  for (const std::string& tool : tools) {
    if (glob_match(signature_of(compiler.family) + version, tool)) return;
    if (glob_match_any(any_compiler, tool)) others.push_back(tool);
  }
  if (others.empty()) return;
  const std::string message = fmt::format("nothing in {} was compiled by {}; it names {}",
                                          wheel_name, compiler.name, join(others, "; "));
  if (compiler.required) throw Error(message, "make the project use the compilers in CC and CXX");
  warnings.push_back(message);
}

}  // namespace

CheckedWheel check_against_build(const wheel::Wheel& wheel, const RepairResult& repaired,
                                 const Expectations& expected) {
  const std::string name = wheel.name().file_name();
  CheckedWheel checked;
  check_gpu(repaired, expected.accelerator, name);
  if (repaired.binaries == 0) {
    if (!has(wheel.name().platform_tags, "any")) {
      Strings parts{name + " is a platform wheel with no binary in it"};
      extend(parts, first_few(expected.failed_extensions));
      throw Error(
          join(parts, "; "),
          "the project may have left an optional extension out; the compile job's log says why");
    }
    if (!expected.may_be_pure) checked.warnings.push_back(name + " is pure Python");
  }
  std::set<std::string> tools;
  for (const wheel::Member& member : wheel.members()) {
    if (glob_match_any(expected.ignore, member.name)) continue;
    const BuildTraces traces = build_traces(expected.os, wheel, member.name);
    check_python(traces, wheel.name(), member.name);
    if (traces.needs_libstdcxx) checked.needs_libstdcxx = true;
    const bool bundled = std::ranges::count(repaired.supplied, member.name, &Supplied::member) != 0;
    if (bundled) continue;
    tools.insert(traces.tools.begin(), traces.tools.end());
    if (expected.cxx11_abi) check_string_abi(traces, *expected.cxx11_abi, name, member.name);
  }
  if (expected.compiler) check_compiler(tools, *expected.compiler, name, checked.warnings);
  return checked;
}

}  // namespace felloe::repair
