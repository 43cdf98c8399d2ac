// The release gate: reads a finished wheel once, and reports what should not be shipped.
// Findings are values, a broken wheel included, and no text in them holds a secret.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/system.hpp"
#include "base/text.hpp"

namespace felloe::scan {

enum class Level { note, warning, error };

std::string_view level_name(Level level);
std::optional<Level> parse_level(std::string_view name);

// A rule is chosen by a glob on its id ("BA3011"), name ("bind-now") or group ("hardening").
struct Exclusion {
  std::string rule = "*";
  std::string path = "*";  // a glob on the member's name, which is empty for the wheel as a whole
  std::string reason;      // required

  // From "RULE:PATH:REASON".
  static Exclusion parse(std::string_view text);
};

// Files outside the wheel, each by the path that findings give it.
using NamedFiles = std::map<std::string, fs::path>;

constexpr const char* secret_value_rule = "FE2009";
constexpr const char* cpu_mark_rule = "FE7031";
constexpr const char* cpu_flag_rule = "FE7032";
constexpr const char* removed_function_rule = "FE7033";
constexpr const char* unbound_symbol_rule = "FE7035";

// What a build knows of how its wheel's binaries were made. The advice depends on it.
struct BuildFacts {
  bool is_hardened = false;
  Strings packaged;  // the members that are libraries of felloe's toolchain or of conda packages
};

struct ScanOptions {
  // What fails the gate. Each item is a level (findings at or above it fail), "never" (no level
  // fails), or a rule (its warnings fail too). If no level is given, errors fail.
  Strings fail_on;
  // If set, this selects the members that fail the gate when they are found not to be hardened.
  std::function<bool(const std::string&)> must_be_hardened;
  std::vector<Exclusion> exclusions;
  fs::path baseline;  // a baseline, JSON report or SARIF file, whose findings do not fail
  Variables secrets;  // by name, the values that must not be in the wheel
  fs::path symbols;   // a debuginfod tree, or a folder that holds .build-id
  std::uint64_t size_limit = 100 << 20;  // of the index
  unsigned cpu_level = 1;                // the x86-64 level that the wheel is meant to need
  Strings skipped_rules;  // of those that read the files: the ones that another check covers
  std::optional<BuildFacts> build;

  // Shell commands that give SARIF, on standard output or in {sarif}, for {wheel} and {sbom}.
  Strings scanners;
  fs::path scanner_folder;  // by default the current one
};

struct Finding {
  enum class State { open, excluded, baseline };

  std::string rule;
  Level level = Level::warning;
  std::string path;  // the member; empty for the wheel as a whole
  std::string message;
  // Tells apart the findings of one rule in one member. Only the fingerprint keeps it.
  std::string subject;
  std::uint64_t line = 0;               // in a text member
  std::optional<std::uint64_t> offset;  // in a binary member
  std::string tool;                     // the user's scanner that gave it, if one did
  std::string fingerprint;              // the same across versions and Pythons
  State state = State::open;
  std::string reason;       // of the exclusion
  bool unhardened = false;  // it proves that a flag of `build.hardening` was not used
  bool blocking = false;
  std::string fix;  // in place of the rule's, where that would not help
  bool folded =
      false;  // it is about a library that the user did not compile, so it is only counted
};

using Findings = std::vector<Finding>;

// A finding that is not judged yet, on its way from the job that made it to the scan.
Json to_json(const Finding& finding);
void from_json(const Json& json, Finding& finding);

struct ScanResult {
  std::string wheel;  // the file name
  std::uint64_t members = 0;
  std::uint64_t bytes = 0;  // unpacked
  Findings findings;

  bool passed() const;
};

// Whether `fail_on` names rules that PyPI's own libraries decide. Only then are those fetched and
// run.
bool asks_for_upload_check(const ScanOptions& options);

// Throws a usage error for an unknown rule or a missing reason, so that a plan can refuse it.
// It looks at no file.
void check_options(const ScanOptions& options);

// Throws only for wrong options, and for a file that cannot be opened. `more` are findings from
// elsewhere, which pass the same gate unless the scan finds them too.
ScanResult scan_wheel(const fs::path& wheel, const ScanOptions& options, Findings more = {});

// An sdist, with its unpacked files: the search for secrets, and what the index asks of it.
Findings scan_sdist(const fs::path& sdist, const NamedFiles& members, const ScanOptions& options);
// Only what the index asks of it.
Findings check_sdist(const fs::path& sdist, const ScanOptions& options);
// Secrets, weak hardening and paths of the build machine, also in the members of ZIP files.
Findings scan_artifact(const NamedFiles& files, const ScanOptions& options);

// Only the search for secrets, in a wheel, unless its path is empty, and in other files.
Findings find_secrets(const fs::path& wheel, const NamedFiles& files, const Variables& secrets);
// Of those, the values of `secrets`, and nothing that merely has the shape of a secret.
Findings find_values(const fs::path& wheel, const NamedFiles& files, const Variables& secrets);
// Passes such findings through the gate.
void judge(Findings& findings, const ScanOptions& options);

// Grouped by rule, with its fix, and then one line that sums up. Unless `everything` is asked for,
// what does not block is shortened, and notes are only counted.
std::string render(const ScanResult& result, bool everything = false);
// For a build's summary: one line, with the fix, for each rule that has open warnings about whether
// the wheel works for its users.
Strings warning_lines(const Findings& findings);
// One line for all folded findings, or nothing where there are none.
std::string folded_line(const Findings& findings);
// Names the findings that block. Its hint gives the first one's fix, and the way to accept it.
Error blocking_error(const std::string& heading, const Findings& findings);

Json to_json(const ScanResult& result);
ScanResult from_json(const Json& json);
Findings findings_from_json(const Json& entries);
Json to_sarif(const std::vector<ScanResult>& results);
Json to_baseline(const std::vector<ScanResult>& results);

}  // namespace felloe::scan
