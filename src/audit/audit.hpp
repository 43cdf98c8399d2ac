// The audit of a wheel: which tag it deserves and why, and what else may go wrong for its users.
#pragma once

#include "audit/binding.hpp"
#include "audit/demands.hpp"
#include "audit/gpu.hpp"
#include "audit/space.hpp"
#include "base/json.hpp"

namespace felloe::audit {

struct AuditOptions {
  SearchOptions search;
  Strings from_wheels;  // as Distribution takes them
  std::vector<fs::path> site_packages;
  std::vector<fs::path> dll_path;  // searched for the DLLs of a Windows wheel
  Strings ignore;
  Strings gpu_targets;
  unsigned cpu_level = 1;  // the highest that does not cost the tag
};

// A library that the wheel needs and does not have.
struct Need {
  std::string name;
  Source source = Source::missing;
  std::string place;  // its path or distribution, where it was found
  Strings chain;      // to the first file that needs it
};

struct BinaryFacts {
  std::string name;
  std::uint64_t size = 0;
  unsigned cpu_level = 1;
  StringAbi string_abi = StringAbi::none;
  bool executable_stack = false;
  Strings needed, search_path;
};

// Holds no reference to the wheel.
struct Audit {
  wheel::WheelName name;
  std::string file_name;
  Target target;
  std::string tag;           // the best that it fits as it is
  std::string repaired_tag;  // the best that it fits once outside libraries are bundled
  std::string symbols_tag;   // going by symbol versions alone
  std::vector<Demand> demands;
  std::map<std::string, std::set<std::string>> versions;  // by library
  std::vector<Need> needs;
  std::vector<BinaryFacts> binaries;
  std::vector<GpuFile> gpu;
  Strings openmp_runtimes;
  Findings findings;  // the gravest first
  Space space;

  bool pure() const { return binaries.empty(); }
  unsigned cpu_level() const;
};

Audit audit_wheel(const wheel::Wheel& wheel, const AuditOptions& options);

// Adds the findings that only show between distributions which one process could import together.
void compare_audits(std::vector<Audit>& audits);

// `full` lists every demand, and not only the first few of each tag.
std::string render(const Audit& audit, bool full);
Json to_json(const Audit& audit);

}  // namespace felloe::audit
