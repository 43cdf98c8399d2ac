// What PyPI asks of a wheel's file: its size, name, tags, ZIP form and RECORD.
#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "scan/archive.hpp"
#include "scan/characters.hpp"
#include "wheel/input.hpp"
#include "wheel/metadata.hpp"
#include "wheel/release_name.hpp"
#include "wheel/version.hpp"

namespace felloe::scan {
namespace {

constexpr std::uint64_t bomb_size = 64 << 20;
constexpr std::uint64_t bomb_ratio = 50;

bool pypi_takes_platform(const std::string& tag) {
  static const Strings fixed = split_words(
      "any win32 win_amd64 win_arm64 win_ia64 linux_armv6l linux_armv7l manylinux1_x86_64 "
      "manylinux1_i686 manylinux2010_x86_64 manylinux2010_i686");
  static const Strings usual = split_words("x86_64 i686 aarch64 armv7l ppc64le s390x");
  if (has(fixed, tag)) return true;
  if (glob_match_any({"ios_*", "android_*", "pyemscripten_*"}, tag)) return true;
  const Strings parts = split(tag, "_");
  const auto rest = [&](std::size_t from) {
    return join({parts.begin() + from, parts.end()}, "_");
  };
  if (parts[0] == "manylinux2014") return has(usual, rest(1)) || rest(1) == "ppc64";
  if (parts.size() < 4 || !parse_number(parts[1]) || !parse_number(parts[2])) return false;
  if (parts[0] == "macosx")
    return parts[1] == "10" || (parse_number(parts[1]) > 10 && parts[2] == "0");
  if (parts[0] != "manylinux" && parts[0] != "musllinux") return false;
  return has(usual, rest(3)) || rest(3) == "riscv64" ||
         (rest(3) == "ppc64" && parts[0] == "manylinux");
}

void check_name(const Archive& archive, FindingCollector& collector) {
  const wheel::WheelName name = wheel::WheelName::parse(archive.path.filename().string());
  const wheel::Version version = wheel::Version::parse(name.version);
  if (!version.local.empty()) collector.add("FE3002", version.text() + " is a local version");
  for (const std::string& tag : name.platform_tags) {
    if (!pypi_takes_platform(tag)) collector.add("FE3003", "PyPI does not take " + tag, tag);
  }
  const std::string normal = wheel::escape_name(name.distribution);
  if (name.distribution != normal) {
    collector.add("FE3007", fmt::format("{} should be spelled {}", name.distribution, normal),
                  "name");
  }
  const auto read = [&](const char* file) {
    return wheel::Metadata::parse(archive.text(archive.dist_info + file).value_or(""));
  };
  const auto declared = wheel::Version::try_parse(read("/METADATA").get("Version").value_or(""));
  if (declared && *declared != version) {
    collector.add("FE3007", "METADATA gives the version " + declared->text(), "version");
  }
  const std::string folder = fmt::format("{}-{}.dist-info", name.distribution, name.version);
  if (!archive.dist_info.empty() && archive.dist_info != folder) {
    collector.add("FE3007", fmt::format("{} should be called {}", archive.dist_info, folder),
                  "folder");
  }
  const Strings tags = read("/WHEEL").get_all("Tag");
  std::set<std::string> expanded;
  for (const std::string& tag : tags) {
    const Strings sets = split(tag, "-");
    if (sets.size() != 3) continue;
    const Strings each =
        wheel::WheelName{{}, {}, {}, split(sets[0], "."), split(sets[1], "."), split(sets[2], ".")}
            .tags();
    expanded.insert(each.begin(), each.end());
  }
  if (!tags.empty() && !std::ranges::equal(expanded, name.tags())) {
    collector.add("FE3007", "WHEEL has other tags: " + join(tags, ", "), "tags");
  }
}

// "WHAT: a and 2 more", for the entries that fit.
template <typename Fits>
void report_entries(const Archive& archive, std::string_view rule, const std::string& what,
                    Fits fits, FindingCollector& collector) {
  const auto count = std::ranges::count_if(archive.entries, fits);
  if (count == 0) return;
  const std::string& first = std::ranges::find_if(archive.entries, fits)->name;
  const std::string more = count > 1 ? fmt::format(" and {} more", count - 1) : "";
  collector.add(rule, fmt::format("{}: {}{}", what, first, more), what);
}

void check_zip_form(const Archive& archive, FindingCollector& collector) {
  const auto report = [&](const std::string& what, auto fits) {
    report_entries(archive, "FE3004", what, fits, collector);
  };
  report("followed by a data descriptor", &zip::Entry::has_descriptor);
  report("has a comment", &zip::Entry::has_comment);
  report("named with backslashes or needless parts", &zip::Entry::name_was_cleaned);
  report("in the archive twice",
         [&](const zip::Entry& entry) { return archive.find(entry.name) != &entry; });

  std::uint64_t unpacked = 0;
  for (const zip::Entry& entry : archive.entries) unpacked += entry.size;
  if (unpacked > bomb_size && unpacked > bomb_ratio * archive.bytes.size()) {
    collector.add("FE3004",
                  fmt::format("it expands {} times, and the limit is {}",
                              unpacked / archive.bytes.size(), bomb_ratio),
                  "ratio");
  }
  constexpr std::size_t tar_magic_offset = 257;
  const std::string_view magic = archive.bytes.contains(tar_magic_offset, 8)
                                     ? archive.bytes.sub(tar_magic_offset, 8).text()
                                     : "";
  if (magic == std::string_view("ustar\0"
                                "00",
                                8) ||
      magic == std::string_view("ustar  \0", 8)) {
    collector.add("FE3004", "it can also be read as a tar archive", "tar");
  }
}

void check_record(const Archive& archive, FindingCollector& collector) {
  const std::string own = archive.dist_info + "/RECORD";
  const auto unlisted = [&](const zip::Entry& entry) {
    const auto row = archive.record.find(entry.name);
    return (row == archive.record.end() || row->second.hash.empty()) &&
           !entry.name.starts_with(own);
  };
  if (archive.record.empty()) return;
  report_entries(archive, "FE3008", "without a hash in RECORD", unlisted, collector);
  for (const auto& [name, row] : archive.record) {
    if (archive.find(row.path) != nullptr) continue;
    collector.add("FE3008", fmt::format("RECORD lists {}, and no file has that name", row.path),
                  "row");
    break;
  }
}

void check_size(std::uint64_t size, std::uint64_t limit, FindingCollector& collector) {
  if (size <= limit) return;
  collector.add("FE3001", fmt::format("it has {}, and the limit is {}", format_size(size),
                                      format_size(limit)));
}

}  // namespace

void check_sdist_file(const fs::path& sdist, std::uint64_t size_limit,
                      std::vector<Finding>& findings) {
  FindingCollector collector(findings, {});
  check_size(fs::file_size(sdist), size_limit, collector);
  const std::string name = sdist.filename().string();
  const auto [project, version] = wheel::ReleaseName::of_file(name);
  if (!version.local.empty()) collector.add("FE3002", version.text() + " is a local version");
  const std::string normal =
      fmt::format("{}-{}.tar.gz", wheel::escape_name(project), version.text());
  if (name != normal) collector.add("FE3007", fmt::format("{} should be called {}", name, normal));
}

void check_index_rules(const Archive& archive, std::uint64_t size_limit,
                       std::vector<Finding>& findings) {
  FindingCollector collector(findings, {});
  check_size(archive.bytes.size(), size_limit, collector);
  check_zip_form(archive, collector);
  check_record(archive, collector);
  try {
    check_name(archive, collector);
    const wheel::Input input(archive.path);
  } catch (const Error& error) {
    check_interrupt();
    const std::string cause = replace_all(error.what(), archive.path.string() + ": ", "");
    collector.add("FE3010", cause, cause);
  }
}

}  // namespace felloe::scan
