#include "jobs/further_scans.hpp"

#include "base/log.hpp"
#include "source/fetch.hpp"

namespace felloe::jobs {
namespace {

scan::NamedFiles files_below(const fs::path& folder, const std::string& name) {
  scan::NamedFiles files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (fs::is_regular_file(fs::symlink_status(entry.path())))
      files[name + "/" + entry.path().lexically_relative(folder).generic_string()] = entry.path();
  }
  return files;
}

scan::Findings scan_one(const FurtherFile& further, const scan::ScanOptions& options,
                        const Workspace& workspace) {
  const fs::path file = workspace.check_out(further.file.tree, "further") / further.file.name;
  if (further.kind == FileKind::wheel) {
    scan::Findings findings = scan::scan_wheel(file, options).findings;
    for (scan::Finding& finding : findings) {
      if (finding.path.empty()) finding.message = further.file.name + ": " + finding.message;
    }
    return findings;
  }
  const std::string name = finding_path(further.kind, further.file.name);
  if (!glob_match_any({"*.tar", "*.tar.*", "*.tgz"}, further.file.name))
    return scan::scan_artifact({{name, file}}, options);

  const TempDir unpacked(workspace.folder());
  source::unpack_sdist(file, unpacked.path());
  if (further.kind == FileKind::artifact)
    return scan::scan_artifact(files_below(unpacked.path(), name), options);
  return scan::scan_sdist(file, files_below(source::sdist_project(file, unpacked.path()), name),
                          options);
}

}  // namespace

std::string finding_path(FileKind kind, const std::string& name) {
  return kind == FileKind::sdist ? "sdist" : "artifacts/" + name;
}

scan::Findings scan_further_files(const FurtherFiles& files, const scan::ScanOptions& options,
                                  const Workspace& workspace) {
  scan::Findings all;
  for (const FurtherFile& further : files) {
    log_stage("scanning " + further.file.name);
    for (scan::Finding& finding : scan_one(further, options, workspace))
      all.push_back(std::move(finding));
  }
  return all;
}

}  // namespace felloe::jobs
