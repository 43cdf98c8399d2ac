// Runs a user's own scanners, and turns their SARIF into findings. A scanner that gives no verdict
// fails the gate.
#include <algorithm>

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/process.hpp"
#include "base/user_command.hpp"
#include "scan/archive.hpp"
#include "scan/characters.hpp"
#include "scan/json_path.hpp"

namespace felloe::scan {
namespace {

// The SBOM that felloe wrote, else the wheel's first SBOM, else an empty one.
std::string sbom_text(const Archive& archive) {
  Strings names = archive.sboms();
  std::stable_partition(names.begin(), names.end(),
                        [](const auto& name) { return contains(name, "/sboms/felloe"); });
  const auto text = names.empty() ? std::nullopt : archive.text(names[0]);
  return text.value_or(R"({"bomFormat": "CycloneDX", "specVersion": "1.5", "components": []})");
}

const Json& rule_entry(const Json& run, const Json& result) {
  const Json& known = list_at(run, {"tool", "driver", "rules"});
  const Json& index = value_at(result, {"ruleIndex"});
  if (index.is_number_unsigned() && index.get<std::size_t>() < known.size())
    return known.at(index.get<std::size_t>());
  for (const Json& rule : known) {
    if (text_at(rule, {"id"}) == text_at(result, {"ruleId"})) return rule;
  }
  return value_at(result, {"rule"});
}

// The longest suffix of the scanner's path that names a member.
std::string member_named(const Archive& archive, const std::string& uri) {
  const std::string path = percent_decoded(uri);
  for (std::size_t start = 0; start < path.size();
       start = std::min(path.find('/', start), path.size()) + 1) {
    if (archive.find(std::string_view(path).substr(start)) != nullptr) return path.substr(start);
  }
  const bool whole =
      path.ends_with(archive.path.filename().string()) || path.ends_with("sbom.cdx.json");
  return whole ? "" : path;
}

std::optional<Finding> read_result(const Archive& archive, const Json& run, const Json& result) {
  const std::string kind = text_at(result, {"kind"});
  if (kind == "pass" || kind == "notApplicable") return std::nullopt;
  const Json& rule = rule_entry(run, result);
  const auto first_of = [](Strings texts) {
    std::erase(texts, "");
    return texts.front();
  };
  const std::string level =
      first_of({text_at(result, {"level"}), kind.empty() || kind == "fail" ? "" : "none",
                text_at(rule, {"defaultConfiguration", "level"}), "warning"});
  const std::string id = text_at(result, {"message", "id"});
  Finding finding{
      .rule = first_of({text_at(result, {"ruleId"}), text_at(rule, {"id"}), "unnamed"}),
      .level = level == "none" ? Level::note : parse_level(level).value_or(Level::error),
      .message = first_of({text_at(result, {"message", "text"}),
                           text_at(rule, {"messageStrings", id.c_str(), "text"}), "no message"}),
      .tool = first_of({text_at(run, {"tool", "driver", "name"}), "scanner"})};
  std::size_t number = 0;
  for (const Json& argument : list_at(result, {"message", "arguments"})) {
    finding.message =
        replace_all(finding.message, fmt::format("{{{}}}", number++), text_at(argument, {}));
  }
  finding.message =
      join(split_words(replace_all(replace_all(finding.message, "{{", "{"), "}}", "}")), " ");
  finding.subject = replace_all(finding.message, fs::absolute(archive.path).string(), "");
  if (const Json& places = list_at(result, {"locations"}); !places.empty()) {
    const Json& place = value_at(places.at(0), {"physicalLocation"});
    finding.path = member_named(archive, text_at(place, {"artifactLocation", "uri"}));
    const Json& line = value_at(place, {"region", "startLine"});
    if (line.is_number_unsigned()) finding.line = line.get<std::uint64_t>();
  }
  for (const Json& suppression : list_at(result, {"suppressions"})) {
    if (!has({"", "accepted"}, text_at(suppression, {"status"}))) continue;
    finding.state = Finding::State::excluded;
    finding.reason = first_of({text_at(suppression, {"justification"}), "by the scanner"});
  }
  return finding;
}

// Returns how many results there were. A parser's message would quote the text, and so a secret.
std::size_t read_sarif(const Archive& archive, const std::string& text,
                       std::vector<Finding>& findings) {
  Json sarif;
  try {
    sarif = parse_json(text, "it");
  } catch (const Error&) {
    fail("gave no SARIF");
  }
  if (list_at(sarif, {"runs"}).empty()) fail("gave no SARIF with a run in it");
  std::size_t count = 0;
  for (const Json& run : list_at(sarif, {"runs"})) {
    if (!value_at(run, {"results"}).is_array()) fail("gave a run with no list of results");
    for (const Json& result : list_at(run, {"results"})) {
      if (auto finding = read_result(archive, run, result)) findings.push_back(std::move(*finding));
      ++count;
    }
    for (const Json& invocation : list_at(run, {"invocations"})) {
      if (value_at(invocation, {"executionSuccessful"}) == false) fail("says that it failed");
    }
  }
  return count;
}

void run_scanner(const Archive& archive, const std::string& command, const ScanOptions& options,
                 std::vector<Finding>& findings) {
  const TempDir folder;
  const fs::path sbom = folder.path() / "sbom.cdx.json";
  const fs::path sarif = folder.path() / "results.sarif";
  write_file(sbom, sbom_text(archive));
  Command scanner = user_command(command, {{"wheel", {fs::absolute(archive.path).string()}},
                                           {"sbom", {sbom.string()}},
                                           {"sarif", {sarif.string()}}});
  scanner.folder = options.scanner_folder;
  const auto [exit, out, err] = run_captured(scanner);
  try {
    // Many scanners exit with an error to say that they found something.
    const std::size_t count =
        read_sarif(archive, fs::exists(sarif) ? read_file(sarif) : out, findings);
    if (exit.signal != 0 || (!exit.ok() && count == 0)) fail("did not finish");
  } catch (const Error& error) {
    check_interrupt();
    // The command itself may hold a key, so messages give only its position in the list.
    const Strings said = split_lines(trim(err));
    FindingCollector(findings, {})
        .add("FE5001",
             fmt::format("scanner {} {}; it {}{}", &command - options.scanners.data() + 1,
                         error.what(), exit.describe(), said.empty() ? "" : ": " + said.back()));
  }
}

}  // namespace

void run_scanners(const Archive& archive, const ScanOptions& options,
                  std::vector<Finding>& findings) {
  for (const std::string& command : options.scanners)
    run_scanner(archive, command, options, findings);
}

}  // namespace felloe::scan
