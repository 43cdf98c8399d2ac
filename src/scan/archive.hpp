// A wheel as the scan sees it: the entries of its archive, with nothing assumed of them, so that a
// wheel that the other commands refuse is still searched for secrets.
#pragma once

#include <map>

#include "base/file.hpp"
#include "scan/rules.hpp"
#include "wheel/record.hpp"
#include "zip/reader.hpp"

namespace felloe::scan {

struct Archive {
  // Throws if the ZIP structure is broken.
  Archive(const fs::path& wheel, ByteView all);

  const zip::Entry* find(std::string_view name) const;
  // Nothing for a member that is missing, damaged or over `limit`.
  std::optional<std::string> text(std::string_view name, std::uint64_t limit = 16'000'000) const;
  // The members under .dist-info/sboms.
  Strings sboms() const;

  fs::path path;
  ByteView bytes;
  std::vector<zip::Entry> entries;  // sorted by name
  std::string dist_info;            // empty if there is none
  std::map<std::string, wheel::RecordRow, std::less<>> record;
};

// What PyPI would refuse, and what installers would.
void check_index_rules(const Archive& archive, std::uint64_t size_limit,
                       std::vector<Finding>& findings);
void check_sdist_file(const fs::path& sdist, std::uint64_t size_limit,
                      std::vector<Finding>& findings);
// What only twine and the libraries that PyPI uses can tell of a wheel or an sdist.
void check_upload(const fs::path& file, std::vector<Finding>& findings);
void check_metadata(const Archive& archive, std::vector<Finding>& findings);
void check_licences(const Archive& archive, std::vector<Finding>& findings);
void run_scanners(const Archive& archive, const ScanOptions& options,
                  std::vector<Finding>& findings);

}  // namespace felloe::scan
