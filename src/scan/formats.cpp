// Findings as JSON, as SARIF 2.1.0 and as a baseline.
#include <algorithm>
#include <array>
#include <map>

#include "base/embedded.hpp"
#include "base/encoding.hpp"
#include "base/json.hpp"
#include "base/secret.hpp"
#include "scan/characters.hpp"
#include "scan/gate.hpp"
#include "scan/rules.hpp"

namespace felloe::scan {
namespace {

constexpr std::array<std::string_view, 3> state_names{"open", "excluded", "baseline"};

std::string_view state_name(const Finding& finding) {
  return state_names.at(static_cast<std::size_t>(finding.state));
}

Json text_of(std::string_view text) {
  Json json;
  json["text"] = text;
  return json;
}

// SARIF reads single braces as placeholders.
Json message_of(std::string_view text) {
  return text_of(replace_all(replace_all(text, "{", "{{"), "}", "}}"));
}

Json finding_json(const Finding& finding) {
  Json json;
  json["rule"] = finding.rule;
  if (const Rule* rule = rule_of(finding)) {
    json["name"] = rule->name;
    json["group"] = rule->group;
  } else {
    json["tool"] = finding.tool;
  }
  json["level"] = level_name(finding.level);
  json["path"] = finding.path;
  if (finding.line != 0) json["line"] = finding.line;
  if (finding.offset) json["offset"] = *finding.offset;
  json["message"] = finding.message;
  json["fingerprint"] = finding.fingerprint;
  json["state"] = state_name(finding);
  if (!finding.reason.empty()) json["reason"] = finding.reason;
  json["blocking"] = finding.blocking;
  if (!finding.fix.empty()) json["fix"] = finding.fix;
  if (finding.folded) json["folded"] = true;
  return json;
}

// The results of one tool. A member is an artifact nested in its wheel.
class Run {
 public:
  explicit Run(const std::string& tool) {
    json_["tool"] = Json::object();
    json_["results"] = Json::array();
    Json& driver = json_["tool"]["driver"];
    driver["name"] = tool.empty() ? "felloe" : tool;
    if (!tool.empty()) return;
    driver["version"] = felloe_version();
    for (const Rule& rule : rules()) {
      Json& entry = driver["rules"].append();
      entry["id"] = rule.id;
      entry["name"] = rule.name;
      entry["shortDescription"] = message_of(rule.summary);
      entry["help"] = message_of(rule.fix);
      entry["defaultConfiguration"]["level"] = level_name(rule.level);
      entry["properties"]["tags"].push_back(rule.group);
    }
  }

  void add(const std::string& wheel, const Finding& finding) {
    Json result;
    result["ruleId"] = finding.rule;
    if (const Rule* rule = rule_of(finding)) result["ruleIndex"] = rule - rules().data();
    result["level"] = level_name(finding.level);
    result["message"] = message_of(finding.message);
    Json& place = result["locations"].append()["physicalLocation"];
    place["artifactLocation"]["uri"] = uri_of(wheel, finding.path);
    place["artifactLocation"]["index"] = artifact(wheel, finding.path);
    if (finding.line != 0) place["region"]["startLine"] = finding.line;
    if (finding.offset) place["region"]["byteOffset"] = *finding.offset;
    result["partialFingerprints"][fingerprint_key] = finding.fingerprint;
    result["suppressions"] = Json::array();
    if (finding.state != Finding::State::open) {
      Json& suppression = result["suppressions"].append();
      suppression["kind"] = "external";
      suppression["justification"] = finding.reason.empty() ? "in the baseline" : finding.reason;
    }
    result["properties"]["state"] = state_name(finding);
    result["properties"]["blocking"] = finding.blocking;
    json_["results"].push_back(std::move(result));
  }

  std::size_t artifact(const std::string& wheel, const std::string& path) {
    if (const auto known = indexes_.find({wheel, path}); known != indexes_.end())
      return known->second;
    Json entry;
    entry["location"]["uri"] = uri_of(wheel, path);
    if (!path.empty()) entry["parentIndex"] = artifact(wheel, {});
    json_["artifacts"].push_back(std::move(entry));
    const std::size_t index = indexes_.size();
    return indexes_[{wheel, path}] = index;
  }

  const Json& json() const { return json_; }

 private:
  static std::string uri_of(const std::string& wheel, const std::string& path) {
    return percent_encoded(path.empty() ? wheel : path, "/");
  }

  Json json_;
  std::map<std::pair<std::string, std::string>, std::size_t> indexes_;
};

}  // namespace

Json to_json(const Finding& finding) {
  return {{"rule", finding.rule},
          {"level", level_name(finding.level)},
          {"path", finding.path},
          {"message", mask_secrets(finding.message)},
          {"subject", mask_secrets(finding.subject)}};
}

void from_json(const Json& json, Finding& finding) {
  finding = {.rule = json.at("rule").text(),
             .level = parse_level(json.at("level").text()).value(),
             .path = json.at("path").text(),
             .message = json.at("message").text(),
             .subject = json.at("subject").text()};
}

Json to_json(const ScanResult& result) {
  Json json;
  json["version"] = 1;
  json["wheel"] = result.wheel;
  json["passed"] = result.passed();
  json["members"] = result.members;
  json["bytes"] = result.bytes;
  json["findings"] = Json::array();
  for (const Finding& finding : result.findings) json["findings"].push_back(finding_json(finding));
  return json;
}

std::vector<Finding> findings_from_json(const Json& entries) {
  std::vector<Finding> findings;
  for (const Json& entry : entries) {
    const auto* state = std::ranges::find(state_names, entry.value("state", ""));
    Finding& finding = findings.emplace_back(Finding{
        .rule = entry.at("rule").text(),
        .level = parse_level(entry.value("level", "")).value(),
        .path = entry.at("path").text(),
        .message = entry.at("message").text(),
        .line = entry.value("line", std::uint64_t{0}),
        .tool = entry.value("tool", ""),
        .fingerprint = entry.at("fingerprint").text(),
        .reason = entry.value("reason", ""),
        .blocking = entry.at("blocking").get<bool>(),
        .fix = entry.value("fix", ""),
        .folded = entry.contains("folded"),
    });
    if (entry.contains("offset")) finding.offset = entry.value("offset", std::uint64_t{0});
    if (state != state_names.end()) {
      finding.state = static_cast<Finding::State>(state - state_names.begin());
    }
  }
  return findings;
}

ScanResult from_json(const Json& json) {
  return {json.at("wheel").text(), json.at("members").get<std::uint64_t>(),
          json.at("bytes").get<std::uint64_t>(), findings_from_json(json.at("findings"))};
}

Json to_sarif(const std::vector<ScanResult>& results) {
  std::map<std::string, Run> runs;
  Run& own = runs.try_emplace("", "").first->second;
  for (const ScanResult& result : results) {
    own.artifact(result.wheel, {});
    for (const Finding& finding : result.findings) {
      runs.try_emplace(finding.tool, finding.tool).first->second.add(result.wheel, finding);
    }
  }
  Json json;
  json["$schema"] =
      "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
  json["version"] = "2.1.0";
  for (const auto& [tool, run] : runs) json["runs"].push_back(run.json());
  return json;
}

Json to_baseline(const std::vector<ScanResult>& results) {
  std::map<std::pair<std::string, std::string>, const Finding*> distinct;
  for (const ScanResult& result : results) {
    for (const Finding& finding : result.findings) {
      if (finding.state == Finding::State::excluded) continue;
      distinct.try_emplace({finding.rule, finding.fingerprint}, &finding);
    }
  }
  Json json;
  json["version"] = 1;
  json["findings"] = Json::array();
  for (const auto& [key, finding] : distinct) {
    Json& entry = json["findings"].append();
    entry["rule"] = finding->rule;
    entry["path"] = finding->path;
    entry["message"] = finding->message;
    entry["fingerprint"] = finding->fingerprint;
  }
  return json;
}

}  // namespace felloe::scan
