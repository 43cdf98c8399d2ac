// The audit of a wheel: which tag it deserves and why, and what else may go wrong for its users.
#pragma once

#include "audit/gpu.hpp"
#include "audit/space.hpp"
#include "base/json.hpp"
#include "linkage/assessment.hpp"
#include "linkage/graph.hpp"
#include "linkage/options.hpp"

namespace felloe::audit {

struct AuditOptions {
  linkage::SearchOptions search;
  Strings from_wheels;  // as linkage::find_distribution() takes them
  std::vector<fs::path> site_packages;
  linkage::WindowsOptions windows;
  linkage::MacosOptions macos;
  Strings ignore;
  Strings gpu_targets;
  unsigned cpu_level = 1;  // the highest that does not cost the tag
};

// A library that the wheel needs and does not have.
struct Need {
  std::string name;
  linkage::Source source = linkage::Source::missing;
  std::string place;  // its path or distribution, where it was found
  Strings chain;      // to the first file that needs it
};

struct BinaryFacts {
  std::string name;
  std::uint64_t size = 0;
  linkage::StringAbi string_abi = linkage::StringAbi::none;
  bool executable_stack = false;
  Strings needed, search_path;
};

// Holds no reference to the wheel.
struct Audit {
  wheel::WheelName name;
  std::string file_name;
  Target target;
  linkage::Assessment assessment;  // with all findings, the gravest first
  std::vector<Need> needs;
  std::vector<BinaryFacts> binaries;
  std::vector<GpuFile> gpu;
  Space space;

  bool pure() const { return binaries.empty(); }
};

Audit audit_wheel(const wheel::Wheel& wheel, const AuditOptions& options);

// Adds the findings that only show between distributions which one process could import together.
void compare_audits(std::vector<Audit>& audits);

// `full` cuts no list short, and says what rules out each tag that is older than the wheel's own.
std::string render(const Audit& audit, bool full);
Json to_json(const Audit& audit);

}  // namespace felloe::audit
