#include "report/sarif.hpp"

#include <set>

#include "base/error.hpp"
#include "base/json.hpp"
#include "scan/scan.hpp"

namespace felloe::report {

std::string sarif_of_run(const fs::path& folder) {
  const fs::path path = folder / "records/run.json";
  const Json run = read_json(path);
  std::vector<scan::ScanResult> results;
  std::set<std::string> seen;
  try {
    for (const Json& build : run.at("builds")) {
      // A build that failed has neither a wheel nor a record of its own.
      const std::string name = build.value("wheel", build.value("id", ""));
      if (!seen.insert(name).second) continue;
      const fs::path record = folder / build.value("record", "");
      Json scanned;
      scanned["wheel"] = name;
      scanned["members"] = scanned["bytes"] = 0;
      scanned["findings"] = (fs::is_regular_file(record) ? read_json(record) : build)
                                .value("findings", Json::array());
      results.push_back(scan::from_json(scanned));
    }
  } catch (const Error& error) {
    fail("{} or a build record that it names is malformed: {}", path, error.what());
  }
  return pretty_json(scan::to_sarif(results));
}

}  // namespace felloe::report
