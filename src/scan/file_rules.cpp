#include "scan/file_rules.hpp"

#include <algorithm>

#include "base/data_file.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"
#include "linkage/finding.hpp"
#include "linkage/format.hpp"
#include "model/series.hpp"
#include "wheel/wheel.hpp"

namespace felloe::scan {
namespace {

// The specification of Git LFS fixes the first line of a pointer, and limits its size.
constexpr std::string_view lfs_first_line = "version https://git-lfs.github.com/spec/v1";
constexpr std::size_t largest_lfs_pointer = 1024;

void check_lfs_pointer(const std::string& member, std::string_view text,
                       FindingCollector& collector) {
  if (!text.starts_with(lfs_first_line) || text.size() > largest_lfs_pointer) return;
  bool has_id = false;
  std::optional<std::uint64_t> size;
  for (const std::string& line : split_lines(text)) {
    has_id |= line.starts_with("oid sha256:");
    if (line.starts_with("size ")) size = parse_number(line.substr(5));
  }
  if (!has_id || !size) return;
  Finding& finding = collector.add(
      "FE9021", fmt::format("is a Git LFS pointer, and not the file of {} that it stands for",
                            format_size(*size)));
  // The package works without these.
  const bool is_aside =
      holds_test_data(member) ||
      glob_match_any({"*/doc/*", "*/docs/*", "*/example/*", "*/examples/*"}, '/' + member);
  if (is_aside) finding.level = Level::warning;
}

// The functions that every Python of the wheel's tags has lost. The stable ABI loses none.
Strings removed_functions(const wheel::WheelName& name) {
  if (name.abi_tags.size() != 1 || !name.abi_tags[0].starts_with("cp3")) return {};
  const std::string& tag = name.abi_tags[0];
  const auto minor = parse_number(tag.substr(3, tag.find_first_not_of("0123456789", 3) - 3));
  static const Json removed = read_data_file("removed_python_functions.toml");
  Strings functions;
  for (const auto& [version, names] : removed.items()) {
    if (minor >= Json(version).get<Series>().minor) extend(functions, split_words(names.text()));
  }
  return functions;
}

// Some wheels hold a module once for each of several Pythons, which imports only its own.
bool is_for_another_python(const std::string& member, const wheel::WheelName& name) {
  return contains(member, ".cpython-") &&
         !contains(member, fmt::format(".cpython-{}-", name.abi_tags.at(0).substr(2)));
}

void check_removed_functions(const std::map<std::string, LibraryFacts>& libraries,
                             const wheel::WheelName& wheel_name, Findings& findings) {
  Strings supplied;
  for (const auto& [member, library] : libraries) extend(supplied, library.removed_exports);
  for (const auto& [member, library] : libraries) {
    Strings lacking = library.removed_imports;
    std::erase_if(lacking, [&](const std::string& name) { return has(supplied, name); });
    if (lacking.empty() || is_for_another_python(member, wheel_name)) continue;
    std::ranges::sort(lacking);
    FindingCollector(findings, member)
        .add("FE7033", fmt::format("uses {}, which the wheel's Python no longer has",
                                   linkage::some_of(lacking)));
  }
}

// A library that is not a module may be the plug-in of a program that another wheel has.
void check_unbound_imports(const std::map<std::string, LibraryFacts>& libraries,
                           Findings& findings) {
  const auto is_supplied = [&](const std::string& name) {
    return std::ranges::any_of(libraries, [&](const auto& other) {
      return std::ranges::binary_search(other.second.sorted_exports, name);
    });
  };
  for (const auto& [member, library] : libraries) {
    Strings lacking = library.unbound_imports;
    std::erase_if(lacking, is_supplied);
    if (lacking.empty()) continue;
    FindingCollector(findings, member)
        .add(unbound_symbol_rule,
             fmt::format("uses {}, which neither Python nor a linked library supplies",
                         linkage::some_of(lacking)))
        .level =
        library.is_module && !library.loads_unseen_libraries ? Level::error : Level::warning;
  }
}

bool has_tag(const wheel::WheelName& name, const std::string& pattern) {
  return std::ranges::any_of(name.platform_tags,
                             [&](const std::string& tag) { return glob_match(pattern, tag); });
}

}  // namespace

FileRules::FileRules(const wheel::WheelName& name, const ScanOptions& options)
    : options_(options),
      wheel_{.removed_functions = removed_functions(name),
             .cpu_level = options.cpu_level,
             .symbols = options.symbols} {}

bool FileRules::reads(ByteView start) {
  return start.text().starts_with(lfs_first_line) || binary_rules_for(start) != nullptr;
}

void FileRules::examine(const std::string& member, const PagedView& content,
                        const std::string& known_as) {
  Findings found;
  FindingCollector collector(found, member);
  check_lfs_pointer(member, content.bytes.text(), collector);
  std::optional<LibraryFacts> library;
  if (const BinaryRules* rules = binary_rules_for(content.bytes)) {
    try {
      library = rules->run(content, wheel_, collector);
    } catch (const Error& error) {
      // Each command has its own way to report a malformed binary.
      if (error.code() == ExitCode::interrupted) throw;
    }
  }
  const std::lock_guard lock(mutex_);
  findings_.insert(findings_.end(), found.begin(), found.end());
  if (!library) return;
  library->member = member;
  library->names.emplace_back(linkage::base_name(member));
  if (!known_as.empty()) library->names.push_back(known_as);
  libraries_[member] = std::move(*library);
}

void FileRules::examine(const wheel::Wheel& wheel, const Strings& ignore) {
  Strings names;
  for (const wheel::Member& member : wheel.members()) {
    if (reads(wheel.head(member.name)) && !glob_match_any(ignore, member.name))
      names.push_back(member.name);
  }
  parallel_for(names.size(),
               [&](std::size_t i) { examine(names[i], wheel.paged_content(names[i])); });
}

Findings FileRules::findings(const wheel::WheelName& name) const {
  Findings all = findings_;
  check_static_tls(libraries_, has_tag(name, "musllinux_*"), all);
  check_removed_functions(libraries_, name, all);
  check_unbound_imports(libraries_, all);
  // Only a portable tag promises any processor, and musl has no C++ runtime to clash with.
  const bool is_portable = has_tag(name, "m*linux*");
  std::erase_if(all, [&](const Finding& finding) {
    if (!is_portable && has({cpu_mark_rule, cpu_flag_rule}, finding.rule)) return true;
    if (has_tag(name, "musllinux_*") && finding.rule == "FE8004") return true;
    return has(options_.skipped_rules, finding.rule);
  });
  std::ranges::stable_sort(all, {}, &Finding::path);
  return all;
}

}  // namespace felloe::scan
