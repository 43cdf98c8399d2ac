#include "base/json.hpp"
#include "base/log.hpp"
#include "pipeline/jobs.hpp"
#include "pipeline/options.hpp"
#include "recipe/placeholders.hpp"

namespace felloe::pipeline {
namespace {

Strings bundled_members(const Workspace& workspace) {
  Strings members;
  for (const Json& library :
       parse_json(workspace.task().needs.at("finish").notes.at("bundled"), ""))
    members.push_back(library.at("member").text());
  return members;
}

}  // namespace

void run_scan(Workspace& workspace) {
  const recipe::Build& build = workspace.build();
  const fs::path recipe_folder = workspace.spec("recipe folder");
  scan::ScanOptions options = scan_options(build.scan);
  if (!build.scan.baseline.empty())
    options.baseline = recipe::recipe_path(recipe_folder, build.scan.baseline);
  for (std::string& command : options.scanners)
    command = recipe::fill_outside(command, recipe_folder, recipe::Syntax::shell);
  if (build.repair.executable_stack == "allow")
    options.exclusions.push_back({"BA3002", "*", "repair.executable-stack allows it"});
  if (build.compile.hardening) {
    options.must_be_hardened = [bundled = bundled_members(workspace)](const std::string& member) {
      return !has(bundled, member);
    };
  }
  options.scanner_folder = recipe_folder;
  options.secrets = environment::passed_variables(build.environment.secrets);
  options.symbols = workspace.check_out("finish", "symbols");

  const std::string name = workspace.output("finish", "wheel");
  log_stage("scanning " + name);
  const scan::ScanResult scanned =
      scan::scan_wheel(workspace.check_out("finish", "wheel") / name, options);
  log_line(trim(scan::render(scanned)));
  workspace.result().notes["findings"] = compact_json(scan::to_json(scanned));
  if (!scanned.passed())
    throw Error(name + " did not pass the scan",
                "mend what it found, or accept it in scan.exclude, with a reason");
}

}  // namespace felloe::pipeline
