#include "jobs/compiler_findings.hpp"

#include <algorithm>

#include "base/process.hpp"
#include "jobs/code_findings.hpp"
#include "jobs/failed_extensions.hpp"
#include "linkage/format.hpp"
#include "linkage/python_abi.hpp"
#include "linkage/python_modules.hpp"
#include "linkage/wheel_linkage.hpp"
#include "runner/hardware.hpp"
#include "scan/rules.hpp"
#include "scan/scan.hpp"
#include "wheel/wheel.hpp"

namespace felloe::jobs {
namespace {

using environment::Environment;

Strings ask_macros(const fs::path& compiler, const Strings& flags, const Environment& environment) {
  Command command{{compiler.string()}, environment.variables()};
  extend(command.arguments, flags);
  extend(command.arguments, {"-dM", "-E", "-x", "c", "/dev/null"});
  Strings names;
  for (const std::string& line : split_lines(run_captured(command).out)) {
    const Strings words = split_words(line);
    if (words.size() > 1) names.push_back(words[1]);
  }
  return names;
}

scan::Findings judge_traced(const BinaryTracer& tracer, const Environment& environment,
                            bool are_dependencies) {
  const Accelerator& accelerator = environment.settings().accelerator;
  const auto macros = [&](const fs::path& compiler, const Strings& flags) {
    return ask_macros(compiler, flags, environment);
  };
  return judge_code({.settings = environment.settings(),
                     .binaries = tracer.binaries(),
                     .macros = macros,
                     .are_dependencies = are_dependencies,
                     .machine_has_gpu = accelerator.is_gpu() && runner::has_gpu(accelerator.kind)});
}

// Such a module often imports, and then misreads Python's objects.
void check_python_headers(const BinaryTracer& tracer, const Interpreter& python,
                          scan::Findings& findings) {
  for (const CompiledBinary& binary : tracer.binaries()) {
    const auto other = std::ranges::find_if(binary.units, [&](const Unit& unit) {
      return !unit.python.empty() && unit.python != python.version.text();
    });
    if (other == binary.units.end()) continue;
    scan::FindingCollector(findings, binary.name)
        .add("FE7034", fmt::format("{} was compiled with the headers of Python {}, not {}",
                                   other->source.filename(), other->python, python.name()));
  }
}

void check_python_symbols(const BinaryTracer& tracer, const linkage::Format& format,
                          const wheel::Wheel& wheel, Strings supplied, scan::Findings& findings) {
  const auto links = format.open(wheel, {});
  for (const CompiledBinary& binary : tracer.binaries()) {
    if (format.is_binary(binary.bytes)) extend(supplied, format.read_exports(binary.bytes));
  }
  std::ranges::sort(supplied);
  for (const linkage::Binary* binary : links->binaries()) {
    const linkage::SymbolNames symbols = binary->symbol_names();
    if (linkage::module_entries(symbols).empty()) continue;
    Strings lacking;
    for (const std::string_view name : symbols.imports) {
      if (linkage::is_python_symbol(name) &&
          !std::binary_search(supplied.begin(), supplied.end(), name))
        lacking.emplace_back(name);
    }
    if (lacking.empty()) continue;
    scan::FindingCollector(findings, binary->member)
        .add(scan::unbound_symbol_rule,
             fmt::format("uses {}, which the wheel's Python does not have",
                         linkage::some_of(lacking)),
             "python");
  }
}

store::Tree original_files(const Resources& resources) {
  const Placement& placement = resources.placement;
  const std::string& tree =
      placement.prepared_tree.empty() ? placement.source->tree : placement.prepared_tree;
  return tree.empty() ? store::Tree{} : store::load_tree(tree);
}

scan::Findings judge_failures(const std::vector<wrapper::MadeFile>& made,
                              const Resources& resources) {
  const Workspace& workspace = resources.workspace;
  const auto failures = wrapper::read_failed_calls(workspace.folder());
  if (failures.empty()) return {};
  // A wrapper knows its folder with links followed.
  const fs::path source = fs::weakly_canonical(workspace.source());
  const store::Tree originals = original_files(resources);
  const auto read_original = [&](const fs::path& file) -> std::optional<std::string> {
    if (!originals.contains(file.lexically_relative(source).string()) || !fs::is_regular_file(file))
      return std::nullopt;
    return read_file(file);
  };
  return find_failed_extensions(failures, made,
                                {fs::weakly_canonical(workspace.folder()), source, read_original});
}

std::string describe_pure_build(const Resources& resources) {
  const Strings patterns{"*.c", "*.cc", "*.cpp", "*.cxx", "*.cu", "*.pyx", "*.rs", "*.f90", "*.f"};
  for (const auto& [name, entry] : original_files(resources)) {
    if (glob_match_any(patterns, name))
      return fmt::format("no extension was built, though the source has {}", name);
  }
  return "no extension was built";
}

}  // namespace

scan::Findings judge_compiled_wheel(const wheel::Wheel& wheel, const Environment& environment,
                                    const Resources& resources) {
  const auto made = wrapper::read_made_files(resources.workspace.folder());
  const linkage::Format& format = linkage::format_for(environment.settings().target.os);
  BinaryTracer tracer(made);
  for (const wheel::Member& member : wheel.members()) {
    if (format.has_magic(wheel.head(member.name)) && format.is_binary(wheel.content(member.name)))
      tracer.add_linked(member.name, wheel.content(member.name));
  }

  scan::Findings findings = judge_failures(made, resources);
  if (!tracer.binaries().empty()) {
    const scan::Findings more = judge_traced(tracer, environment, false);
    findings.insert(findings.end(), more.begin(), more.end());
    const Interpreter& python = *environment.settings().python;
    if (has(wheel.name().abi_tags, python.abi_tag()))
      check_python_headers(tracer, python, findings);
    if (auto exports = environment.toolchains().compilers().python_exports(environment.request()))
      check_python_symbols(tracer, format, wheel, std::move(*exports), findings);
  } else if (!findings.empty()) {
    // Nothing is left of what the build was for.
    for (scan::Finding& finding : findings) finding.level = scan::Level::error;
  } else if (has(wheel.name().platform_tags, "any")) {
    scan::FindingCollector(findings, "").add("FE9011", describe_pure_build(resources));
  }
  return findings;
}

scan::Findings judge_compiled_prefix(const Environment& environment) {
  const fs::path& prefix = environment.request().prefix;
  const linkage::Format& format = linkage::format_for(environment.settings().target.os);
  std::set<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(prefix)) {
    if (!entry.is_symlink() && entry.is_regular_file()) files.insert(entry.path());
  }

  std::vector<MappedFile> mappings;
  BinaryTracer tracer(wrapper::read_made_files(environment.request().work));
  for (const fs::path& file : files) {
    const std::string name = file.filename().string();
    if (name.ends_with(".a")) {
      tracer.add_archive(name, file);
    } else if (format.is_library_name(name)) {
      tracer.add_linked(name, mappings.emplace_back(file).view());
    }
  }
  scan::Findings findings = judge_traced(tracer, environment, true);
  for (scan::Finding& finding : findings) finding.message.insert(0, "in the dependencies, ");
  return findings;
}

}  // namespace felloe::jobs
