#include "scan/rules.hpp"

#include <algorithm>
#include <array>

#include "base/data_file.hpp"
#include "base/error.hpp"

namespace felloe::scan {
namespace {

constexpr std::array<std::string_view, 3> level_names{"note", "warning", "error"};

std::vector<Rule> read_rules() {
  const Json file = read_data_file("scan_rules.toml");
  std::vector<Rule> all;
  for (const Json& rule : file.at("rule")) {
    all.push_back({.id = rule.at("id").text(),
                   .name = rule.at("name").text(),
                   .group = rule.at("group").text(),
                   .level = parse_level(rule.at("level").text()).value(),
                   .summary = rule.at("summary").text(),
                   .fix = rule.at("fix").text()});
    if (!rule.contains("fix-if")) continue;
    for (const auto& [situation, fix] : rule.at("fix-if").items())
      all.back().other_fixes[situation] = fix.text();
  }
  return all;
}

const Rule* find_rule(std::string_view id) {
  const auto found = std::ranges::find(rules(), id, &Rule::id);
  return found != rules().end() ? &*found : nullptr;
}

}  // namespace

std::string_view level_name(Level level) {
  return level_names.at(static_cast<std::size_t>(level));
}

std::optional<Level> parse_level(std::string_view name) {
  const auto* found = std::ranges::find(level_names, name);
  if (found == level_names.end()) return std::nullopt;
  return static_cast<Level>(found - level_names.begin());
}

const std::vector<Rule>& rules() {
  static const std::vector<Rule> all = read_rules();
  return all;
}

const Rule* rule_of(const Finding& finding) {
  return finding.tool.empty() ? find_rule(finding.rule) : nullptr;
}

std::string fix_of(const Finding& finding) {
  const Rule* rule = rule_of(finding);
  return finding.fix.empty() && rule != nullptr ? rule->fix : finding.fix;
}

bool selects(std::string_view pattern, const Finding& finding) {
  if (glob_match(pattern, finding.rule)) return true;
  const Rule* rule = rule_of(finding);
  if (rule == nullptr) return glob_match(pattern, "scanner") || glob_match(pattern, finding.tool);
  return glob_match(pattern, rule->name) || glob_match(pattern, rule->group);
}

// GnuTLS checks itself against keys that are published with its source.
bool holds_test_data(const std::string& path) {
  static const Strings places = split_words(
      "*/test/* */tests/* */testing/* */selftest/* */testdata/* */test_data/* */test-data/* "
      "*/fixtures/* *_vectors/* */test_*.py */libgnutls*");
  return glob_match_any(places, '/' + to_lower(path));
}

Finding& FindingCollector::add(std::string_view rule, std::string message, std::string subject) {
  const Rule* known = find_rule(rule);
  if (known == nullptr) fail("there is no rule {}", rule);
  return findings_.emplace_back(
      Finding{known->id, known->level, path_, std::move(message), std::move(subject)});
}

}  // namespace felloe::scan
