#include "report/sarif.hpp"

#include <set>

#include "base/error.hpp"
#include "report/summary.hpp"
#include "scan/scan.hpp"

namespace felloe::report {

std::string sarif_of_run(const fs::path& folder, bool only_open) {
  const RunRecord run = read_run_record(run_record_path(folder));
  std::vector<scan::ScanResult> results;
  std::set<std::string> seen;
  for (const BuildEntry& build : run.builds) {
    const std::string name = build.wheel ? build.wheel->path : build.id;
    if (!seen.insert(name).second) continue;
    const Json scanned{
        {"wheel", name}, {"members", 0}, {"bytes", 0}, {"findings", findings_of(build, folder)}};
    results.push_back(within(fmt::format("a finding of {} is malformed", build.id),
                             [&] { return scan::from_json(scanned); }));
    std::erase_if(results.back().findings, [&](const scan::Finding& finding) {
      return only_open && finding.state != scan::Finding::State::open;
    });
  }
  return pretty_json(scan::to_sarif(results));
}

}  // namespace felloe::report
