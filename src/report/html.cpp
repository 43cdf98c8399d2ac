#include "report/html.hpp"

#include <algorithm>
#include <set>

#include "base/embedded.hpp"
#include "base/encoding.hpp"

namespace felloe::report {
namespace {

std::string element(std::string_view tag, const std::string& text) {
  return fmt::format("<{0}>{1}</{0}>", tag, html_escaped(text));
}

std::string badge(const std::string& word) {
  return fmt::format(R"(<span class="badge" data-kind="{0}">{0}</span>)", html_escaped(word));
}

// `from` and `length` are parts of `whole`.
std::string bar(double from, double length, double whole, const std::string& kind) {
  const double scale = whole > 0 ? 100 / whole : 0;
  return fmt::format(
      R"(<td class="track"><div data-kind="{}" style="margin-left:{:.2f}%;width:{:.2f}%"></div></td>)",
      html_escaped(kind), from * scale, length * scale);
}

std::string figure(const std::string& text) {
  return fmt::format(R"(<td class="figure">{}</td>)", html_escaped(text));
}

Strings distinct(const std::vector<BuildSummary>& builds, std::string BuildSummary::*field) {
  Strings values;
  for (const BuildSummary& build : builds) {
    if (!has(values, build.*field)) values.push_back(build.*field);
  }
  return values;
}

std::string headline(const RunSummary& run) {
  std::string html = element("h1", run.project.empty() ? "Build report" : run.project);
  const std::string source = run.source.empty() ? "" : ", from " + run.source;
  html +=
      element("p", fmt::format("Started {} with felloe {}{}", run.started, run.felloe, source)) +
      "<dl>";
  for (const auto& [label, value] : {std::pair("Builds", run.outcome()),
                                     {"Time", format_duration(run.seconds)},
                                     {"Reused", run.reused_jobs()},
                                     {"ccache hits", run.compiler_cache()}}) {
    html += "<div>" + element("dt", label) + element("dd", value) + "</div>";
  }
  return html + "</dl>\n";
}

std::string list(const Strings& items) {
  std::string html;
  for (const std::string& item : items) html += element("li", item);
  return items.empty() ? "" : "<ul>" + html + "</ul>\n";
}

std::string sign_off(const RunSummary& run) {
  if (!run.sign_off) return "";
  const auto& [objections, warnings, places] = *run.sign_off;
  std::string html = fmt::format(R"(<section id="sign-off" data-kind="{}">)",
                                 objections.empty() ? "passed" : "failed");
  html += element("h2", objections.empty() ? "It may be published" : "It may not be published");
  html += list(objections);
  html += element("p", places.empty() ? "The recipe names no index or repository to publish to."
                                      : "Its destination is " + join(places, ", ") + ".");
  for (const std::string& warning : warnings) html += element("aside", warning);
  return html + "</section>\n";
}

// Builds may share a file, which is listed once.
std::string files(const RunSummary& run) {
  std::string rows;
  std::set<std::string> listed;
  for (const BuildSummary& build : run.builds) {
    for (const FileSummary& file : build.files) {
      if (!listed.insert(file.path).second) continue;
      rows +=
          fmt::format("\n<tr><td>{}<br>{}</td>{}<td>{}</td>{}</tr>", html_escaped(file.path),
                      element("code", file.sha256), element("td", join(file.requirements, ", ")),
                      badge(file.signature), figure(format_size(file.size)));
    }
  }
  if (rows.empty()) return "";
  return R"(<h2>Files</h2><table id="files"><tr><th>File and SHA-256</th><th>Requires</th>)"
         R"(<th>Provenance</th><th class="figure">Size</th></tr>)" +
         rows + "</table>\n";
}

std::string tests(const std::vector<TestSummary>& all) {
  if (all.empty()) return "";
  std::string html = R"(<table class="tests"><caption>Tests</caption>)";
  for (const TestSummary& test : all) {
    html += fmt::format("\n<tr><td>{}</td>{}{}</tr>", badge(name_of(test.result)),
                        element("th", test.name), element("td", test.where));
  }
  return html + "</table>\n";
}

std::string changes(const BuildSummary& build) {
  if (build.changes.empty()) return "";
  return element("h4", "Since the last release") + list(build.changes);
}

std::string matrix(const RunSummary& run) {
  const Strings pythons = distinct(run.builds, &BuildSummary::python);
  std::string html = R"(<h2>Matrix</h2><table id="matrix"><tr><th></th>)";
  for (const std::string& python : pythons) html += element("th", "Python " + python);
  for (const std::string& variant : distinct(run.builds, &BuildSummary::variant)) {
    html += "</tr>\n<tr>" + element("th", variant);
    for (const std::string& python : pythons) {
      html += "<td>";
      for (const BuildSummary& build : run.builds) {
        if (build.variant != variant || build.python != python) continue;
        html += fmt::format(R"(<a href="#{}">{}</a> {})", html_escaped(build.id),
                            badge(name_of(build.result)),
                            build.size > 0 ? format_size(build.size) : "");
      }
      html += "</td>";
    }
  }
  return html + "</tr></table>\n";
}

// `end` is the time at which the last job of the run ended.
std::string job_row(const JobEntry& job, double end) {
  const std::string colour = job.result == JobResult::failed ? "failed" : name_of(job.step);
  const CacheUse cache = job.ccache.value_or(CacheUse{});
  const std::uint64_t compiles = cache.hits + cache.misses;
  return fmt::format("\n<tr>{}<td>{}</td>{}{}{}</tr>", element("td", job.name),
                     badge(name_of(job.result)),
                     job.seconds > 0 ? bar(job.start, job.seconds, end, colour) : "<td></td>",
                     figure(job.seconds > 0 ? format_duration(job.seconds) : ""),
                     figure(compiles > 0 ? fmt::format("{} of {}", cache.hits, compiles) : ""));
}

std::string timeline(const RunSummary& run) {
  double end = run.seconds;
  for (const JobEntry& job : run.jobs) end = std::max(end, job.start + job.seconds);
  std::string html = fmt::format(
      R"(<h2>Jobs</h2><table id="jobs"><tr><th>Job</th><th></th><th class="track">0<span>{}</span>)"
      R"(</th><th class="figure">Time</th><th class="figure">ccache hits</th></tr>)",
      format_duration(end));
  for (const JobEntry& job : run.jobs) html += job_row(job, end);
  return html + "</table>\n";
}

std::string where_time_went(const RunSummary& run) {
  const auto table = [](const char* id, const char* title, const std::string& rows) {
    if (rows.empty()) return rows;
    return fmt::format("{}<table id=\"{}\">{}</table>\n", element("h3", title), id, rows);
  };
  const auto row = [](const std::string& name, double seconds) {
    return fmt::format("\n<tr>{}{}</tr>", element("td", name), figure(format_duration(seconds)));
  };
  std::string path, compiles;
  for (const JobEntry& job : run.critical_path()) path += row(job.name, job.seconds);
  for (const CompileTime& one : run.slowest_compiles()) compiles += row(one.source, one.seconds);
  return table("critical-path", "Critical path", path) +
         table("slowest", "Slowest compiles", compiles);
}

std::string sizes(const std::string& title, const std::vector<Share>& shares,
                  const std::string& kind) {
  if (shares.empty()) return "";
  const auto largest = static_cast<double>(std::ranges::max(shares, {}, &Share::bytes).bytes);
  std::string html = R"(<table class="sizes">)" + element("caption", title);
  for (const Share& share : shares) {
    html += fmt::format("\n<tr>{}{}{}</tr>", element("td", share.name),
                        bar(0, static_cast<double>(share.bytes), largest, kind),
                        figure(format_size(share.bytes)));
  }
  return html + "</table>\n";
}

std::string findings(const std::vector<FindingSummary>& all) {
  if (all.empty()) return "";
  std::string html = fmt::format(R"(<details{}><summary>{}</summary><table class="findings">)",
                                 has({"error", "warning"}, all.front().level) ? " open" : "",
                                 count_of(all.size(), "finding"));
  for (const FindingSummary& finding : all) {
    html += fmt::format("\n<tr><td>{}</td>{}{}{}</tr>", badge(finding.level),
                        element("th", finding.rule), element("td", finding.path),
                        element("td", finding.message));
  }
  return html + "</table></details>\n";
}

std::string build_section(const BuildSummary& build) {
  std::string html = fmt::format(R"(<section id="{0}"><h3>{0} {1}</h3>)", html_escaped(build.id),
                                 badge(name_of(build.result)));
  if (!build.wheel.empty()) {
    html += fmt::format("<p>{}, {}</p>", element("code", build.wheel),
                        build.size > 0 ? format_size(build.size) : "no longer in the folder");
  }
  if (build.tests.empty() && !build.runtime.empty())
    html += element("p", "Runtime of the test: " + build.runtime);
  for (const std::string& remark : build.remarks) html += element("aside", remark);
  if (!build.error.empty()) html += element("pre", build.error);
  return html + tests(build.tests) + changes(build) +
         sizes("Size by library, compressed", build.parts, "library") +
         sizes("GPU code by target, unpacked", build.targets, "gpu") + findings(build.findings) +
         "</section>\n";
}

}  // namespace

std::string to_html(const RunSummary& run) {
  std::string html = fmt::format(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
{}
<style>
{}</style></head><body>
)",
                                 element("title", run.project + ": " + run.outcome()),
                                 embedded_file("report.css"));
  html += headline(run) + sign_off(run) + matrix(run) + files(run) + "<h2>Builds</h2>\n";
  if (std::ranges::all_of(run.builds, [](const auto& build) { return build.changes.empty(); }))
    html += element("p", "Set scan.last-release to see here what has changed since then.");
  for (const BuildSummary& build : run.builds) html += build_section(build);
  return html + timeline(run) + where_time_went(run) + "</body></html>\n";
}

}  // namespace felloe::report
