#include "jobs/compile_notes.hpp"

#include <algorithm>

#include "base/abridge.hpp"
#include "base/error.hpp"
#include "store/cache.hpp"
#include "wrapper/records.hpp"

namespace felloe::jobs {
namespace {

constexpr std::size_t most_slow_compiles = 10;

// The digests of what the wrapper saw of one compile. It does not see the headers.
struct Seen {
  std::string source, flags;
};
FELLOE_FIELDS(Seen, source, flags)

using SeenBySource = std::map<std::string, Seen>;

struct CcacheLog {
  CacheUse use;
  std::set<std::string> missed;  // the names of the files, with no folder
};

// Each call writes "# SOURCE", and then what came of it.
std::optional<CcacheLog> read_ccache_log(const Workspace& workspace) {
  const fs::path file = workspace.folder() / "ccache.log";
  if (!fs::exists(file)) return std::nullopt;
  CcacheLog log;
  fs::path source;
  for (const std::string& line : split_lines(read_file(file))) {
    if (line.starts_with("# ")) source = line.substr(2);
    if (line == "direct_cache_hit" || line == "preprocessed_cache_hit") ++log.use.hits;
    if (line == "cache_miss" || line == "recache") ++log.use.misses;
    if (line == "cache_miss") log.missed.insert(source.filename().string());
  }
  return log;
}

SeenBySource read_seen(const fs::path& file) {
  try {
    return read_json(file).get<SeenBySource>();
  } catch (const Error&) {
    return {};  // there was no earlier job, or the cache has lost its notes
  }
}

std::string cause_of_miss(const std::string& source, const Seen& now, const SeenBySource& before) {
  const auto earlier = before.find(source);
  if (earlier == before.end()) return "this build has not compiled it before";
  if (earlier->second.source != now.source) return "the source changed";
  if (earlier->second.flags != now.flags) return "the compiler or its flags changed";
  return "a header changed, or ccache has dropped the object";
}

Strings explain_misses(const CcacheLog& log, const SeenBySource& now, const SeenBySource& before) {
  std::map<std::string, Strings> by_cause;
  for (const auto& [source, seen] : now) {
    if (log.missed.contains(fs::path(source).filename().string()))
      by_cause[cause_of_miss(source, seen, before)].push_back(source);
  }
  Strings lines;
  for (const auto& [cause, sources] : by_cause)
    lines.push_back(fmt::format("{}: {}", join(first_few(sources), ", "), cause));
  return lines;
}

}  // namespace

void note_compiles(const std::string& name, const Resources& resources) {
  const Workspace& workspace = resources.workspace;
  Facts& facts = resources.journal.facts;
  SeenBySource seen;
  std::vector<CompileTime> times;
  for (const wrapper::MadeFile& made : wrapper::read_made_files(workspace.folder())) {
    // A lasting folder also has the records of earlier jobs.
    if (made.sources.size() != 1 || made.ended < workspace.opened()) continue;
    const fs::path& path = made.sources[0];
    const fs::path top =
        is_inside(path, workspace.source()) ? workspace.source() : workspace.folder();
    const std::string source =
        (is_inside(path, top) ? path.lexically_relative(top) : path).string();
    seen[source] = {made.source_digest, made.flags_digest};
    times.push_back({source, made.seconds});
  }
  std::ranges::sort(times, std::greater{}, &CompileTime::seconds);
  times.resize(std::min(times.size(), most_slow_compiles));
  facts.slowest_compiles = times;

  const auto log = read_ccache_log(workspace);
  if (!log) return;
  facts.ccache = log->use;
  const std::string project = resources.placement.source->project_name;
  const fs::path notes = cache_entry("history", "compiles-" + store::short_key(project + name));
  facts.ccache_misses = explain_misses(*log, seen, read_seen(notes));
  try {
    write_file(notes, compact_json(seen));
  } catch (const Error&) {
    // Only a later explanation depends on them.
  }
}

}  // namespace felloe::jobs
