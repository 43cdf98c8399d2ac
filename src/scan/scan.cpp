#include "scan/scan.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/parallel.hpp"
#include "binary/expand.hpp"
#include "scan/archive.hpp"
#include "scan/baked_paths.hpp"
#include "scan/file_rules.hpp"
#include "scan/gate.hpp"
#include "scan/hardening.hpp"
#include "scan/secrets.hpp"
#include "zip/inflate.hpp"

namespace felloe::scan {
namespace {

// How much of an archive inside the wheel is searched.
constexpr std::uint64_t most_nested_bytes = 1'000'000'000;
constexpr std::size_t longest_message = 1000;

void take(Findings& all, Findings more) {
  all.insert(all.end(), std::move_iterator(more.begin()), std::move_iterator(more.end()));
}

bool is_gzip(ByteView start) {
  return start.text().starts_with("\x1f\x8b\x08");
}

bool is_zip(ByteView start) {
  return start.text().starts_with("PK\3\4");
}

// One level deep. What cannot be unpacked has been searched as plain bytes.
Findings search_nested(const SecretFinder& finder, const std::string& name, PagedView content) {
  if (is_gzip(content.bytes)) {
    SecretSearch search(finder, name);
    expand(Codec::zlib, content.bytes, most_nested_bytes,
           [&](ByteView piece) { search.feed(piece); });
    return search.finish();
  }
  Findings findings;
  try {
    std::uint64_t total = 0;
    for (const zip::Entry& entry : zip::read_entries(content)) {
      if ((total += entry.size) > most_nested_bytes) break;
      SecretSearch search(finder, name + '/' + entry.name);
      zip::unpack(entry, [&](ByteView piece) { search.feed(piece); });
      take(findings, search.finish());
    }
  } catch (const Error&) {
    check_interrupt();
  }
  return findings;
}

bool find_member(const Archive& archive, const std::string& name, const DebugFiles::Reader& read) {
  return std::ranges::any_of(archive.entries, [&](const zip::Entry& entry) {
    if (!to_lower("/" + entry.name).ends_with(to_lower("/" + name))) return false;
    Scratch scratch;
    Scratch::Region region = scratch.reserve(entry.size);
    zip::unpack(entry, [&](ByteView piece) { region.append(piece); });
    return read(region.view().bytes);
  });
}

void check_hardening(ByteView bytes, const DebugFiles& debug_files, FindingCollector& collector) {
  const HardeningChecks* checks = hardening_checks_for(bytes);
  if (checks == nullptr) return;
  try {
    checks->run(bytes, debug_files, collector);
  } catch (const Error& error) {
    if (error.code() == ExitCode::interrupted) throw;
    collector.add("FE1006", error.what());
  }
}

// Unpacks the member once, and keeps it only where a rule must read it out of order.
Findings scan_member(const Archive& archive, const zip::Entry& entry, const SecretFinder& finder,
                     const ScanOptions& options, FileRules& file_rules) {
  const auto row = archive.record.find(entry.name);
  const std::string recorded = row != archive.record.end() ? row->second.hash : "";
  const bool hashed = !recorded.empty() && entry.name != archive.dist_info + "/RECORD";
  Findings findings;
  FindingCollector collector(findings, entry.name);
  SecretSearch search(finder, entry.name);
  Sha256 hash;
  Scratch scratch;
  std::optional<Scratch::Region> kept;
  BakedPathSearch paths(entry.name);
  bool has_own_rules = false;  // which then search the parts of the binary that matter
  bool first = true;
  try {
    const auto keep = [&](ByteView piece) {
      if (first) has_own_rules = binary_rules_for(piece) != nullptr;
      if (!has_own_rules) paths.feed(piece);
      if (std::exchange(first, false) &&
          (hardening_checks_for(piece) != nullptr || FileRules::reads(piece) || is_gzip(piece) ||
           is_zip(piece) || (hashed && !recorded.starts_with("sha256=")))) {
        kept = scratch.reserve(entry.size);
      }
      if (kept) kept->append(piece);
    };
    zip::unpack(entry, keep, [&](ByteView piece) {
      hash.update(piece);
      search.feed(piece);
    });
    const auto whole = [&] { return kept ? kept->view().bytes : ByteView(); };
    if (hashed) wheel::check_record_hash(recorded, hash.finish(), whole);
  } catch (const Error& error) {
    check_interrupt();
    collector.add("FE3010", error.what());
  }
  take(findings, search.finish());
  paths.finish(collector);
  const PagedView content = kept ? kept->view() : PagedView();
  const auto find_in_wheel = [&](const std::string& name, const DebugFiles::Reader& read) {
    return find_member(archive, name, read);
  };
  check_hardening(content.bytes, {options.symbols, find_in_wheel}, collector);
  file_rules.examine(entry.name, content);
  if (is_gzip(content.bytes) || is_zip(content.bytes)) {
    take(findings, search_nested(finder, entry.name, content));
  }
  return findings;
}

// The index rules report a file name that cannot be read.
wheel::WheelName name_or_blank(const fs::path& path) {
  try {
    return wheel::WheelName::parse(path.filename().string());
  } catch (const Error&) {
    return {};
  }
}

void scan_archive(const Archive& archive, const SecretFinder& finder, const ScanOptions& options,
                  ScanResult& result) {
  const std::vector<zip::Entry>& entries = archive.entries;
  // Large members go first, so that no core is left alone with one at the end.
  std::vector<std::size_t> order(entries.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t i) { return entries[i].size >> 20; });
  const wheel::WheelName name = name_or_blank(archive.path);
  FileRules file_rules(name, options);
  std::vector<Findings> found(entries.size());
  parallel_for(order.size() + 1, [&](std::size_t turn) {
    if (turn > 0) {
      const std::size_t i = order[turn - 1];
      found[i] = scan_member(archive, entries[i], finder, options, file_rules);
      return;
    }
    check_index_rules(archive, options.size_limit, result.findings);
    check_metadata(archive, result.findings);
    check_licences(archive, result.findings);
  });
  if (asks_for_upload_check(options)) check_upload(archive.path, result.findings);
  for (Findings& more : found) take(result.findings, std::move(more));
  take(result.findings, file_rules.findings(name));
  run_scanners(archive, options, result.findings);
  result.members = entries.size();
  for (const zip::Entry& entry : entries) result.bytes += entry.size;
}

// A rule's own fix names a compiler's flag, which is no help where felloe chooses the flags.
void advise(Finding& finding, const BuildFacts& build) {
  const Rule* rule = rule_of(finding);
  if (rule == nullptr) return;
  const bool is_packaged = has(build.packaged, finding.path);
  finding.folded = is_packaged && rule->group == "hardening" && finding.level < Level::error &&
                   !finding.blocking;
  if (is_packaged && (rule->group == "hardening" || rule->group == "neighbour")) {
    finding.fix =
        "This library comes ready-made in a conda package. Take another version of that, build "
        "the library in [dependencies], or accept it in scan.exclude.";
    return;
  }
  const auto other = rule->other_fixes.find(build.is_hardened ? "hardened" : "unhardened");
  if (other != rule->other_fixes.end() && finding.fix.empty()) finding.fix = other->second;
}

// A Git LFS pointer of the source that reached the wheel is reported as a member alone.
bool says_the_same(const Finding& own, const Finding& other) {
  if (own.rule == "FE9021" && other.rule == "FE9005") return other.path.ends_with('/' + own.path);
  return own.rule == other.rule && own.path == other.path && own.subject == other.subject;
}

// Names and messages quote the wheel, and other scanners quote anything.
void make_safe_to_print(Finding& finding, const SecretFinder& finder) {
  for (std::string* text :
       {&finding.rule, &finding.path, &finding.message, &finding.tool, &finding.reason}) {
    *text = finder.redact(std::move(*text));
    if (text != &finding.path && text->size() > longest_message)
      text->replace(longest_message, std::string::npos, "...");
    *text = zip::printable(*text);
  }
}

Findings search_file(const SecretFinder& finder, const std::string& name, PagedView content) {
  SecretSearch search(finder, name);
  content.stream(content.bytes, [&](ByteView piece) { search.feed(piece); });
  Findings findings = search.finish();
  if (is_gzip(content.bytes) || is_zip(content.bytes))
    take(findings, search_nested(finder, name, content));
  return findings;
}

Findings search_member(const SecretFinder& finder, const zip::Entry& entry) {
  Scratch scratch;
  std::optional<Scratch::Region> nested;
  SecretSearch search(finder, entry.name);
  bool first = true;
  zip::unpack(entry, [&](ByteView piece) {
    if (std::exchange(first, false) && (is_gzip(piece) || is_zip(piece)))
      nested = scratch.reserve(entry.size);
    if (nested) nested->append(piece);
    search.feed(piece);
  });
  Findings findings = search.finish();
  if (nested) take(findings, search_nested(finder, entry.name, nested->view()));
  return findings;
}

Findings judged(Findings findings, const ScanOptions& options) {
  const Gate gate(options);
  const SecretFinder finder(options.secrets);
  for (Finding& finding : findings) {
    gate.judge(finding);
    make_safe_to_print(finding, finder);
  }
  return findings;
}

void examine_content(const std::string& name, ByteView bytes, const ScanOptions& options,
                     Findings& findings) {
  FindingCollector collector(findings, name);
  const auto nowhere = [](const std::string&, const DebugFiles::Reader&) { return false; };
  check_hardening(bytes, {options.symbols, nowhere}, collector);
  if (hardening_checks_for(bytes) != nullptr) return;
  BakedPathSearch paths(name);
  paths.feed(bytes);
  paths.finish(collector);
}

void examine_zip(const std::string& name, ByteView bytes, const ScanOptions& options,
                 Findings& findings) {
  try {
    for (const zip::Entry& entry : zip::read_entries({bytes, true})) {
      Scratch scratch;
      Scratch::Region region = scratch.reserve(entry.size);
      zip::unpack(entry, [&](ByteView piece) { region.append(piece); });
      examine_content(name + "/" + entry.name, region.view().bytes, options, findings);
    }
  } catch (const Error& error) {
    check_interrupt();
    FindingCollector(findings, name).add("FE3010", error.what());
  }
}

}  // namespace

Findings check_sdist(const fs::path& sdist, const ScanOptions& options) {
  Findings findings;
  check_sdist_file(sdist, options.size_limit, findings);
  if (asks_for_upload_check(options)) check_upload(sdist, findings);
  for (Finding& finding : findings) finding.path = "sdist";
  return judged(std::move(findings), options);
}

Findings scan_sdist(const fs::path& sdist, const NamedFiles& members, const ScanOptions& options) {
  Findings findings = judged(find_secrets({}, members, options.secrets), options);
  take(findings, check_sdist(sdist, options));
  return findings;
}

Findings scan_artifact(const NamedFiles& files, const ScanOptions& options) {
  Findings findings = find_secrets({}, files, options.secrets);
  for (const auto& [name, path] : files) {
    const MappedFile file(path);
    if (is_zip(file.view())) {
      examine_zip(name, file.view(), options, findings);
    } else {
      examine_content(name, file.view(), options, findings);
    }
  }
  return judged(std::move(findings), options);
}

Findings find_secrets(const fs::path& wheel, const NamedFiles& files, const Variables& secrets) {
  const SecretFinder finder(secrets);
  const std::vector<std::pair<std::string, fs::path>> others(files.begin(), files.end());
  std::optional<MappedFile> archive;
  std::vector<zip::Entry> members;
  if (!wheel.empty()) members = zip::read_entries({archive.emplace(wheel).view(), true});

  std::vector<Findings> found(members.size() + others.size());
  parallel_for(found.size(), [&](std::size_t i) {
    if (i < members.size()) {
      found[i] = search_member(finder, members[i]);
    } else {
      const auto& other = others[i - members.size()];
      found[i] = search_file(finder, other.first, {MappedFile(other.second).view(), true});
    }
  });
  Findings findings;
  for (Findings& more : found) take(findings, std::move(more));
  for (Finding& finding : findings) make_safe_to_print(finding, finder);
  return findings;
}

Findings find_values(const fs::path& wheel, const NamedFiles& files, const Variables& secrets) {
  if (secrets.empty()) return {};
  Findings findings = find_secrets(wheel, files, secrets);
  std::erase_if(findings, [](const Finding& one) { return one.rule != secret_value_rule; });
  return findings;
}

void judge(Findings& findings, const ScanOptions& options) {
  const Gate gate(options);
  for (Finding& finding : findings) gate.judge(finding);
}

ScanResult scan_wheel(const fs::path& wheel, const ScanOptions& options, Findings more) {
  const Gate gate(options);
  const SecretFinder finder(options.secrets);
  const MappedFile file(wheel);
  ScanResult result{wheel.filename().string()};
  FindingCollector collector(result.findings, {});
  for (const auto& [name, value] : options.secrets) {
    if (value.empty() || trim(value).size() >= shortest_value) continue;
    collector
        .add(secret_value_rule, fmt::format("the value of {} is too short to search for", name),
             name)
        .level = Level::warning;
  }
  std::optional<Archive> archive;
  try {
    archive.emplace(wheel, file.view());
  } catch (const Error& error) {
    check_interrupt();
    collector.add("FE3010", error.what(), error.what());
  }
  if (archive) scan_archive(*archive, finder, options, result);
  for (Finding& finding : more) {
    const bool is_known = std::ranges::any_of(
        result.findings, [&](const Finding& known) { return says_the_same(known, finding); });
    if (!is_known) result.findings.push_back(std::move(finding));
  }
  for (Finding& finding : result.findings) {
    gate.judge(finding);
    if (options.build) advise(finding, *options.build);
    make_safe_to_print(finding, finder);
  }
  return result;
}

}  // namespace felloe::scan
