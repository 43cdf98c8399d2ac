// What the load check does with an installed wheel, and what data/python/load_check.py answers.
//
// A library that another binary links to has no step of its own. It is loaded with that binary,
// whose search path and symbols it may need.
#pragma once

#include <map>

#include "base/fields.hpp"
#include "model/target.hpp"
#include "scan/scan.hpp"
#include "wheel/wheel.hpp"

namespace felloe::jobs {

// A script and a plug-in are entry points.
enum class LoadKind { package, module, library, program, script, plug_in };
constexpr auto names_of(LoadKind) {
  return enum_names("package", "module", "library", "program", "script", "plug-in");
}

struct LoadStep {
  LoadKind kind = LoadKind::package;
  std::string name;    // dotted, for what is imported
  std::string member;  // that a finding names
  std::string path;    // of the installed file; none for an entry point
  std::string target;  // of an entry point
  // Not every user needs it: a further package, a sample for tests, an entry point of an extra.
  bool is_secondary = false;
};
FELLOE_FIELDS(LoadStep, kind, name, member, path, target, is_secondary)

struct LoadPlan {
  std::vector<LoadStep> steps;
  // By the path of each module, library and program: what it needs that a machine may lack.
  std::map<std::string, Strings> left_out;
  double timeout = 0;       // for one process, in seconds
  scan::Findings findings;  // what shows before anything is loaded
};
FELLOE_FIELDS(LoadPlan, steps, left_out, timeout, findings)

enum class LoadEnding { passed, skipped, failed, quit, crashed, hung };
constexpr auto names_of(LoadEnding) {
  return enum_names("passed", "skipped", "failed", "quit", "crashed", "hung");
}

struct LoadOutcome {
  LoadEnding ending = LoadEnding::passed;
  std::string message;
  std::string missing_package;  // of another distribution, which is not installed
  std::string absent_library;   // from `left_out`
  std::string passes;           // how a module that fails alone can be imported
  bool lacks_module = false;    // of any distribution
  bool lacks_instruction = false;
  Strings enable_gil, change_float_mode;  // the members that did so
};
FELLOE_FIELDS(LoadOutcome, ending, message, missing_package, absent_library, passes, lacks_module,
              lacks_instruction, enable_gil, change_float_mode)

struct LoadSettings {
  Target target;
  fs::path venv, site_packages;
  Strings ignore;            // globs on members that are only data
  Strings left_out;          // globs on the libraries that are left to the user's machine
  bool is_installed = true;  // here; otherwise the two folders are only names
};

LoadPlan plan_loading(const wheel::Wheel& wheel, const LoadSettings& settings);

}  // namespace felloe::jobs
