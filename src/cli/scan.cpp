#include "scan/scan.hpp"

#include <algorithm>

#include "base/console.hpp"
#include "base/file.hpp"
#include "base/json.hpp"
#include "cli/command.hpp"
#include "scan/gate.hpp"
#include "scan/rules.hpp"

namespace felloe::cli {
namespace {

class ScanCommand : public Subcommand {
 public:
  About about() const override {
    return {.name = "scan",
            .summary = "Check wheels for secrets, weak hardening and what PyPI would refuse",
            .task = Task::inspect,
            .example = "felloe scan --fail-on index wheelhouse/*.whl"};
  }

  std::vector<Option> options() override {
    return {
        {"WHEEL", &wheels_, "FILE", "The wheels"},
        {"--fail-on,--fail-level", &fail_on_, "WHAT",
         "A level (note, warning, error or never; default: error), or a rule or group that also "
         "fails"},
        {"--exclude", &exclusions_, "RULE:PATH:REASON",
         "Accept a rule's findings in matching members"},
        {"--baseline", &baseline_, "FILE", "Accept the findings that this file lists"},
        {"--write-baseline", &new_baseline_, "FILE",
         "Accept today's findings, and list them there"},
        {"--secret", &secret_names_, "VARIABLE",
         "Search for the value of this environment variable"},
        {"--symbols", &symbols_, "DIR",
         "Split debug symbols, as `felloe symbols --store` writes them"},
        {"--size-limit", &size_limit_, "MIB",
         "The largest file that the index takes (default: 100)"},
        {"--scanner", &options_.scanners, "COMMAND",
         "Also run this shell command, with {wheel}, {sbom} and {sarif}, and judge its SARIF"},
        {"--json", &json_, "", "Print JSON in place of text"},
        {"--sarif", &sarif_, "FILE", "Also write SARIF 2.1.0"},
        {"--list-rules", &list_rules_, "", "Print the rules"},
    };
  }

  ExitCode run() override {
    if (list_rules_) return print_rules();
    if (wheels_.empty())
      throw Error("WHEEL is required", "see `felloe scan --help`", ExitCode::usage);
    complete_options();
    std::vector<scan::ScanResult> results;
    for (const std::string& wheel : wheels_) {
      results.push_back(scan::scan_wheel(wheel, options_));
      if (!json_) print(scan::render(results.back(), verbose()));
    }
    const bool passed = std::ranges::all_of(results, &scan::ScanResult::passed);
    if (json_) print_json(results, passed);
    if (!sarif_.empty()) write_file(sarif_, pretty_json(scan::to_sarif(results)));
    warn_of_idle_exclusions(results);
    if (new_baseline_.empty()) return passed ? ExitCode::success : ExitCode::failure;
    write_file(new_baseline_, pretty_json(scan::to_baseline(results)));
    say(fmt::format("wrote the baseline {}\n", new_baseline_));
    return ExitCode::success;
  }

 private:
  static ExitCode print_rules() {
    for (const scan::Rule& rule : scan::rules()) {
      print(fmt::format("{}  {:<20}  {:<9}  {:<7}  {}\n", rule.id, rule.name, rule.group,
                        scan::level_name(rule.level), rule.summary));
    }
    return ExitCode::success;
  }

  static void print_json(const std::vector<scan::ScanResult>& results, bool passed) {
    Json json;
    json["version"] = 1;
    json["passed"] = passed;
    for (const scan::ScanResult& result : results) json["wheels"].push_back(scan::to_json(result));
    print(pretty_json(json));
  }

  void complete_options() {
    for (const std::string& list : fail_on_) extend(options_.fail_on, split(list, ","));
    for (const std::string& text : exclusions_)
      options_.exclusions.push_back(scan::Exclusion::parse(text));
    for (std::size_t i = 0; i < secret_names_.size(); ++i) {
      const auto value = variable(secret_names_[i]);
      // The message does not quote the argument, in case the user gave the secret itself and not
      // its name.
      if (!value) {
        throw Error(fmt::format("--secret number {} names no variable that is set", i + 1),
                    "give the name of the variable, not its value", ExitCode::usage);
      }
      options_.secrets[secret_names_[i]] = *value;
    }
    if (!symbols_.empty() && !fs::is_directory(symbols_)) fail("{} is not a folder", symbols_);
    // As in `--sarif *.whl`, where the report's name was forgotten.
    for (const std::string& report : {sarif_, new_baseline_}) {
      if (report.ends_with(".whl")) fail("{}: a report would overwrite this wheel", report);
    }
    options_.symbols = symbols_;
    options_.baseline = baseline_;
    if (size_limit_) options_.size_limit = std::uint64_t{*size_limit_} << 20;
  }

  void warn_of_idle_exclusions(const std::vector<scan::ScanResult>& results) const {
    for (const scan::Exclusion& exclusion : options_.exclusions) {
      const auto covered = [&](const scan::Finding& finding) {
        return scan::covers(exclusion, finding);
      };
      const auto used = [&](const auto& result) {
        return std::ranges::any_of(result.findings, covered);
      };
      if (std::ranges::any_of(results, used)) continue;
      warn(fmt::format("the exclusion of {} in {} matches no finding", exclusion.rule,
                       exclusion.path));
    }
  }

  Strings wheels_;
  Strings fail_on_;
  Strings exclusions_;
  Strings secret_names_;
  std::string baseline_;
  std::string new_baseline_;
  std::string symbols_;
  std::string sarif_;
  std::optional<unsigned> size_limit_;
  bool json_ = false;
  bool list_rules_ = false;
  scan::ScanOptions options_;
};

const Registered<ScanCommand> registered;

}  // namespace
}  // namespace felloe::cli
