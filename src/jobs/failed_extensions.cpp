#include "jobs/failed_extensions.hpp"

#include <algorithm>
#include <set>

#include "base/file.hpp"
#include "scan/rules.hpp"
#include "wheel/module_names.hpp"

namespace felloe::jobs {
namespace {

using wrapper::FailedCall;
using wrapper::MadeFile;
using wrapper::Product;

// The job's own folder may lie in /tmp, so all else in it counts as lasting.
bool is_temporary(const fs::path& file, const BuildPlaces& places) {
  if (is_inside(file, places.work / "tmp")) return true;
  return !file.empty() && !is_inside(file, places.work) && !is_inside(file, places.source);
}

bool is_small_program(std::string_view text) {
  constexpr std::size_t largest = 4096;
  return text.size() < largest && (contains(text, "main(") || contains(text, "main ("));
}

bool is_part_of_extension(const FailedCall& call, const BuildPlaces& places) {
  if (call.is_check || (call.product != Product::object && call.product != Product::library))
    return false;
  if (!call.module.empty() || wheel::has_extension_module_name(call.output.filename().string()))
    return true;
  if (is_temporary(call.output, places)) return false;
  if (call.sources.empty()) return call.product == Product::library;
  return std::ranges::any_of(call.sources, [&](const fs::path& source) {
    const std::optional<std::string> text = places.read_original(source);
    return text && !is_small_program(*text);
  });
}

// A build may try again with other flags, such as without OpenMP.
bool succeeded_later(const FailedCall& call, const std::vector<MadeFile>& made) {
  return std::ranges::any_of(made, [&](const MadeFile& file) {
    return file.ended > call.ended &&
           (file.path == call.output || (!call.sources.empty() && file.sources == call.sources));
  });
}

// The compiler's first error, or else the linker's first complaint.
std::string cause_of(const FailedCall& call, const BuildPlaces& places) {
  const Strings lines = split_lines(call.diagnostics);
  auto found = std::ranges::find_if(lines, [](const std::string& line) {
    return contains(line, "error") && contains(line, ": ") && !contains(line, "warning: ") &&
           !line.starts_with("collect2") && !contains(line, "linker command failed");
  });
  if (found == lines.end()) {
    found = std::ranges::find_if(lines, [](const std::string& line) {
      return !line.empty() && !line.ends_with(':') && !contains(line, "warning: ");
    });
  }
  if (found == lines.end()) return "";
  // The folders of the job and of the tools differ from run to run.
  std::string line = replace_all(*found, places.source.string() + "/", "");
  if (line.starts_with('/')) line.erase(0, line.rfind('/', line.find(':')) + 1);
  return ": " + replace_all(line, places.work.string() + "/", "");
}

std::string name_of(const fs::path& file, const BuildPlaces& places) {
  return (is_inside(file, places.source) ? file.lexically_relative(places.source) : file.filename())
      .string();
}

}  // namespace

scan::Findings find_failed_extensions(const std::vector<FailedCall>& failures,
                                      const std::vector<MadeFile>& made,
                                      const BuildPlaces& places) {
  scan::Findings findings;
  std::set<std::string> named;
  std::set<fs::path> outputs;
  // The latest call for an output counts: nvcc fails after the host's compiler that it called.
  for (auto latest = failures.rbegin(); latest != failures.rend(); ++latest) {
    const FailedCall& call = *latest;
    if (!call.output.empty() && !outputs.insert(call.output).second) continue;
    if (!is_part_of_extension(call, places) || succeeded_later(call, made)) continue;
    const bool only_links = call.sources.empty();
    const std::string file =
        only_links ? call.output.filename().string() : name_of(call.sources[0], places);
    if (!named.insert(file).second) continue;
    const std::string module = call.module.empty() ? "" : " of the module " + call.module;
    const std::string message =
        fmt::format("the build went on without {}{}, which failed to {}{}", file, module,
                    only_links ? "link" : "compile", cause_of(call, places));
    // The subject leaves a module's suffix out, so that one baseline serves all Pythons.
    const std::string subject = only_links ? file.substr(0, file.find('.')) : file;
    scan::FindingCollector(findings, "").add(failed_extension_rule, message, subject).level =
        scan::Level::warning;
  }
  // Parallel compiles end in any order, and the findings are in the keys of later jobs.
  std::ranges::sort(findings, {}, &scan::Finding::subject);
  return findings;
}

}  // namespace felloe::jobs
