#include "pipeline/checks.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "binary/elf/file.hpp"
#include "binary/elf/notes.hpp"
#include "binary/elf/symbols.hpp"
#include "recipe/values.hpp"
#include "wheel/wheel.hpp"

namespace felloe::pipeline {
namespace {

// A symbol that shows the use of std::string in the ABI that was not asked for.
std::optional<std::string> other_abi_symbol(const elf::File& file, bool wants_new) {
  for (const elf::Symbol& symbol : elf::dynamic_symbols(file)) {
    const bool is_new = symbol.name.starts_with("_ZNSt7__cxx1112basic_string");
    const bool is_old = symbol.name.starts_with("_ZNSs");
    if (!symbol.defined && (wants_new ? is_old : is_new)) return std::string(symbol.name);
  }
  return std::nullopt;
}

void check_gpu(const repair::RepairResult& repaired, const recipe::Build& build,
               const std::string& name) {
  const std::string kind = recipe::parse_accelerator(build.accelerator).kind;
  const auto is_amd = [](const std::string& target) {
    return target.starts_with("gfx") || target.starts_with("amdgcn");
  };
  const bool has_code = std::ranges::any_of(repaired.gpu_targets, [&](const std::string& target) {
    return is_amd(target) == (kind == "rocm");
  });
  if (kind != "cpu" && !has_code && !repaired.links_gpu && !repaired.links_driver) {
    throw Error(
        fmt::format("{} has no GPU code and links no GPU library, though it is built for {}", name,
                    build.accelerator),
        "turn the project's GPU option on, in build.env or build.config-settings");
  }
}

// Compilers name themselves in `.comment`. So do those of start-up files and of ready-made
// binaries, so only the lack of the chosen one in the whole wheel shows anything.
void check_compiler(const std::set<std::string>& comments, const recipe::Build& build,
                    const std::string& name, engine::Result& result) {
  if (build.environment.compiler.empty()) return;
  const auto [family, major] = recipe::parse_compiler(build.environment.compiler);
  const Variables patterns{{"gcc", "GCC: *) "}, {"clang", "*clang version "}};
  const std::string wanted = patterns.at(family) + (major.empty() ? "*" : major + ".*");
  Strings others;
  for (const std::string& comment : comments) {
    if (glob_match(wanted, comment)) return;
    if (glob_match_any({patterns.at("gcc") + "*", patterns.at("clang") + "*"}, comment))
      others.push_back(comment);
  }
  if (others.empty()) return;
  const std::string message = fmt::format("nothing in {} was compiled by {}; it names {}", name,
                                          build.environment.compiler, join(others, "; "));
  if (build.axes.contains("compiler"))
    throw Error(message, "make the project use the compilers in CC and CXX");
  result.warnings.push_back(message);
}

}  // namespace

void check_against_build(const wheel::Wheel& wheel, const repair::RepairResult& repaired,
                         const recipe::Build& build, engine::Result& result) {
  const std::string name = wheel.name().file_name();
  check_gpu(repaired, build, name);
  if (repaired.binaries == 0 && has(wheel.name().platform_tags, "any")) {
    result.warnings.push_back(name + " is pure Python");
  } else if (repaired.binaries == 0) {
    throw Error(
        name + " is a platform wheel with no binary in it",
        "the project may have left an optional extension out; the compile job's log says why");
  }
  std::set<std::string> comments;
  for (const wheel::Member& member : wheel.members()) {
    const Bytes head = wheel.head(member.name);
    const auto identity = elf::identify(head);
    if (!identity || !identity->linked() || identity->architecture().empty() ||
        glob_match_any(build.repair.ignore, member.name))
      continue;
    const auto tag = split_once(member.name, ".cpython-");
    if (tag && tag->second.ends_with(".so") &&
        !has(wheel.name().abi_tags, "cp" + split(tag->second, "-")[0])) {
      throw Error(fmt::format("{} holds {}, which is for another Python", name, member.name),
                  "an earlier build may have left it in the source; source.exclude leaves it out");
    }
    std::optional<elf::File> file;
    try {
      file.emplace(wheel.content(member.name));
    } catch (const Error&) {
      continue;  // the repair took it for data
    }
    if (has(file->linking().needed, "libstdc++.so.6")) result.outputs["c++"] = "yes";
    const bool bundled =
        std::ranges::count(repaired.supplied, member.name, &repair::Supplied::member) != 0;
    if (bundled) continue;
    for (const std::string& line : elf::comments(*file)) comments.insert(line);
    if (build.compile.cxx11_abi.empty()) continue;
    // The parts of a new libstdc++ that are linked in privately may use both.
    const bool wants_new = build.compile.cxx11_abi == "true";
    if (const auto symbol = other_abi_symbol(*file, wants_new);
        symbol && !other_abi_symbol(*file, !wants_new)) {
      fail("{} in {} uses {}, though cxx11-abi is {}", member.name, name, *symbol,
           build.compile.cxx11_abi);
    }
  }
  check_compiler(comments, build, name, result);
}

}  // namespace felloe::pipeline
