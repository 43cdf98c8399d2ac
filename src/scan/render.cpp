#include <algorithm>
#include <map>
#include <span>

#include "base/abridge.hpp"
#include "base/format.hpp"
#include "scan/rules.hpp"

namespace felloe::scan {
namespace {

constexpr std::size_t most_shown = 3;

// The warnings of the other groups stay in the scan's own report, since most wheels have some.
const Strings groups_for_summary{"loading", "portability", "neighbour", "completeness", "release"};

std::string place_and_message(const Finding& finding) {
  std::string place = finding.path;
  if (finding.line != 0) place += fmt::format(":{}", finding.line);
  if (finding.offset) place += fmt::format(" at {:#x}", *finding.offset);
  return fmt::format("{}{}{}", place, place.empty() ? "" : ": ", finding.message);
}

std::string render_line(const Finding& finding) {
  std::string line = "  " + place_and_message(finding);
  if (finding.state == Finding::State::excluded) line += " (excluded: " + finding.reason + ")";
  if (finding.state == Finding::State::baseline) line += " (in the baseline)";
  return line + '\n';
}

std::string render_group(std::span<const Finding* const> group, bool everything) {
  const Finding& first = *group.front();
  const Rule* rule = rule_of(first);
  std::string out =
      fmt::format("{} {} ({}){}\n", level_name(first.level), first.rule,
                  rule != nullptr ? rule->name : first.tool, first.blocking ? ", blocking" : "");
  const bool whole = everything || first.blocking || group.size() <= most_shown + 1;
  const auto listed = whole ? group : group.first(most_shown);
  for (const Finding* finding : listed) out += render_line(*finding);
  if (!whole) out += fmt::format("  and {} more\n", group.size() - most_shown);
  if (rule != nullptr && first.level > Level::note)
    out += fmt::format("  fix: {}\n", fix_of(first));
  return out;
}

std::string summarise(const ScanResult& result) {
  Strings counts;
  const auto count = [&](auto fits) { return std::ranges::count_if(result.findings, fits); };
  for (const Level level : {Level::error, Level::warning, Level::note}) {
    const auto open = count([&](const Finding& f) {
      return f.state == Finding::State::open && f.level == level && !f.folded;
    });
    if (open > 0) counts.push_back(count_of(open, level_name(level)));
  }
  const auto excluded = count([](const Finding& f) { return f.state == Finding::State::excluded; });
  const auto known = count([](const Finding& f) { return f.state == Finding::State::baseline; });
  if (excluded > 0) counts.push_back(fmt::format("{} excluded", excluded));
  if (known > 0) counts.push_back(fmt::format("{} in the baseline", known));
  return fmt::format("{}: {} with {} ({}, {})\n", result.wheel,
                     result.passed() ? "passed" : "failed",
                     counts.empty() ? "no findings" : join(counts, ", "),
                     count_of(result.members, "file"), format_size(result.bytes));
}

}  // namespace

Strings warning_lines(const Findings& findings) {
  std::map<std::string, Strings> messages;
  std::map<std::string, std::string> fixes;
  for (const Finding& finding : findings) {
    const Rule* rule = rule_of(finding);
    const bool is_open = finding.state == Finding::State::open && !finding.blocking;
    if (is_open && finding.level > Level::note && rule != nullptr &&
        has(groups_for_summary, rule->group)) {
      messages[rule->id].push_back(place_and_message(finding));
      fixes.emplace(rule->id, fix_of(finding));
    }
  }
  Strings lines;
  for (const Rule& rule : rules()) {
    if (!messages.contains(rule.id)) continue;
    lines.push_back(fmt::format("{} ({} {}). {}", join(first_few(messages.at(rule.id)), "; "),
                                rule.id, rule.name, fixes.at(rule.id)));
  }
  return lines;
}

Error blocking_error(const std::string& heading, const Findings& findings) {
  Strings messages;
  std::string hint;
  for (const Finding& finding : findings) {
    if (!finding.blocking) continue;
    messages.push_back(fmt::format("{} ({})", place_and_message(finding), finding.rule));
    if (!hint.empty()) continue;
    const Rule* rule = rule_of(finding);
    hint = fmt::format(R"({}To accept it, add {{ rule = "{}", reason = "..." }} to scan.exclude.)",
                       rule != nullptr ? fix_of(finding) + " " : "",
                       rule != nullptr ? rule->name : finding.rule);
  }
  return Error(heading + ": " + join(first_few(messages), "; "), hint);
}

std::string folded_line(const Findings& findings) {
  std::size_t count = 0;
  Strings libraries;
  for (const Finding& finding : findings) {
    if (!finding.folded) continue;
    ++count;
    const std::string name = finding.path.substr(finding.path.rfind('/') + 1);
    if (!has(libraries, name)) libraries.push_back(name);
  }
  if (count == 0) return {};
  return fmt::format("{} on ready-made libraries that felloe bundled: {}",
                     count_of(count, "hardening finding"), join(first_few(libraries), ", "));
}

bool ScanResult::passed() const {
  return std::ranges::none_of(findings, &Finding::blocking);
}

std::string render(const ScanResult& result, bool everything) {
  std::vector<const Finding*> shown;
  for (const Finding& finding : result.findings) {
    const bool matters =
        finding.state == Finding::State::open && finding.level > Level::note && !finding.folded;
    if (everything || finding.blocking || matters) shown.push_back(&finding);
  }
  // The most severe findings come last, next to the verdict.
  const auto key = [](const Finding* f) {
    return std::tie(f->blocking, f->level, f->tool, f->rule, f->fix);
  };
  std::ranges::stable_sort(shown, {}, key);
  std::string out;
  for (auto start = shown.begin(); start != shown.end();) {
    const auto end = std::ranges::upper_bound(start, shown.end(), key(*start), {}, key);
    out += render_group({start, end}, everything);
    start = end;
  }
  const std::string folded = everything ? "" : folded_line(result.findings);
  return out + (folded.empty() ? "" : folded + '\n') + summarise(result);
}

}  // namespace felloe::scan
