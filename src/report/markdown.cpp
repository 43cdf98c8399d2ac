#include "report/markdown.hpp"

#include <algorithm>

namespace felloe::report {
namespace {

// Such pages are cut off at about a megabyte.
constexpr std::size_t most_findings = 100;

// An underscore between two letters or digits is plain text already.
std::string escaped(std::string_view text) {
  const auto in_word = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool special = text[i] == '_' ? !in_word(i - 1) || !in_word(i + 1)
                                        : contains("\\`*[]<>|&~$#!", text.substr(i, 1));
    if (special) result += '\\';
    result += text[i] == '\n' || text[i] == '\r' ? ' ' : text[i];
  }
  return result;
}

std::string row(Strings cells) {
  for (std::string& cell : cells) cell = escaped(cell);
  return "| " + join(cells, " | ") + " |\n";
}

std::string header(const Strings& titles) {
  return "\n" + row(titles) + row(Strings(titles.size(), "---"));
}

std::string builds_table(const RunSummary& run) {
  std::string text = header({"Build", "Result", "Time", "Size", "GPU code", "Wheel"});
  for (const BuildSummary& build : run.builds) {
    Strings targets;
    for (const Share& target : build.targets) targets.push_back(target.name);
    text += row({build.id, name_of(build.result), format_duration(build.seconds),
                 build.size > 0 ? format_size(build.size) : "", join(targets, ", "), build.wheel});
  }
  return text;
}

std::string sign_off(const RunSummary& run) {
  if (!run.sign_off) return "";
  if (run.sign_off->objections.empty()) return "\nIt may be published.\n";
  std::string text = "\nIt may not be published:\n\n";
  for (const std::string& objection : run.sign_off->objections)
    text += "- " + escaped(objection) + "\n";
  return text;
}

std::string files_table(const RunSummary& run) {
  Strings rows;
  for (const BuildSummary& build : run.builds) {
    for (const FileSummary& file : build.files) {
      const std::string line = row({file.path, file.sha256, file.signature});
      if (!has(rows, line)) rows.push_back(line);
    }
  }
  if (rows.empty()) return "";
  return "\n### Files\n" + header({"File", "SHA-256", "Provenance"}) + join(rows, "");
}

std::string failures(const RunSummary& run) {
  std::string text;
  for (const BuildSummary& build : run.builds) {
    if (build.error.empty()) continue;
    text += fmt::format("\n### {}\n\n", escaped(build.id));
    for (const std::string& line : split_lines(replace_all(build.error, "\r", "\n"))) {
      text += fmt::format("    {}\n", line);
    }
  }
  return text;
}

std::string findings_table(const RunSummary& run) {
  Strings rows;
  for (const char* level : {"error", "warning"}) {
    for (const BuildSummary& build : run.builds) {
      for (const FindingSummary& finding : build.findings) {
        if (finding.level != level) continue;
        rows.push_back(row({level, finding.rule, build.id, finding.path, finding.message}));
      }
    }
  }
  if (rows.empty()) return "";
  const std::size_t left_out = rows.size() - std::min(rows.size(), most_findings);
  rows.resize(rows.size() - left_out);
  return "\n### Findings\n" + header({"Level", "Rule", "Build", "File", "Message"}) +
         join(rows, "") + (left_out > 0 ? fmt::format("\nAnd {} more.\n", left_out) : "");
}

}  // namespace

std::string to_markdown(const RunSummary& run) {
  return fmt::format("## {}: {}\n\nTime: {}. Reused: {}. ccache hits: {}.\n", escaped(run.project),
                     escaped(run.outcome()), format_duration(run.seconds), run.reused_jobs(),
                     run.compiler_cache()) +
         builds_table(run) + sign_off(run) + files_table(run) + failures(run) + findings_table(run);
}

}  // namespace felloe::report
