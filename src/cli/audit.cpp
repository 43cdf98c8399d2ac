#include "audit/audit.hpp"

#include <algorithm>

#include "base/console.hpp"
#include "base/json.hpp"
#include "cli/file_findings.hpp"
#include "cli/library_search.hpp"
#include "cli/macos_flags.hpp"
#include "cli/windows_flags.hpp"
#include "linkage/cpu_level.hpp"

namespace felloe::cli {
namespace {

class Audit : public Subcommand {
 public:
  About about() const override {
    return {.name = "audit",
            .summary = "Say which tag a wheel deserves, why, and what may break",
            .task = Task::inspect,
            .example = "felloe audit --strict wheelhouse/*.whl",
            .aliases = {"show"}};
  }

  std::vector<Option> options() override {
    std::vector<Option> all{
        {"WHEEL", &wheels_, "", "The wheels to audit", true},
        {"--json", &json_, "", "Print JSON: an object, or a list of them for several wheels"},
        {"--strict", &strict_, "", "Fail on a finding of the level `error`"},
        {"--gpu-targets", &gpu_targets_, "LIST",
         "Fail unless there is code for these: sm_80,gfx90a"},
        {"--cpu-level", &cpu_level_, "LEVEL", "Accept binaries built for this: x86-64-v3"},
        {"--disable-isa-ext-check", &any_cpu_, "", "Accept binaries built for any CPU level"},
        {"--allow-pure-python-wheel", &allow_pure_, "", "Accept a wheel without binaries"},
    };
    search_.add_options(all, true);
    file_findings_.add_options(all);
    windows_.add_options(all, false);
    macos_.add_options(all, false);
    return all;
  }

  ExitCode run() override {
    const audit::AuditOptions options = audit_options();
    file_findings_.settle(options.cpu_level);
    std::vector<audit::Audit> audits;
    std::map<std::size_t, Json> refusals;
    for (std::size_t i = 0; i < wheels_.size(); ++i) {
      try {
        audits.push_back(audit_one(wheels_[i], options));
      } catch (const Error& error) {
        if (error.code() != ExitCode::failure) throw;
        say(describe(error));
        refusals[i] = {{"version", 1},
                       {"wheel", fs::path(wheels_[i]).filename().string()},
                       {"error", error.what()}};
      }
    }
    audit::compare_audits(audits);
    if (json_) {
      Json list = Json::array();
      for (std::size_t i = 0, next = 0; i < wheels_.size(); ++i) {
        list.push_back(refusals.contains(i) ? refusals[i] : audit::to_json(audits[next++]));
      }
      print(pretty_json(wheels_.size() == 1 ? list.at(0) : list));
    }
    bool failed = !refusals.empty();
    for (const audit::Audit& audit : audits) {
      if (!json_) print((&audit == audits.data() ? "" : "\n\n") + render(audit, verbose()));
      failed |= fails(audit);
    }
    return failed ? ExitCode::failure : ExitCode::success;
  }

 private:
  audit::AuditOptions audit_options() const {
    audit::AuditOptions options{.search = {.library_path = search_.library_path(),
                                           .system_path = search_.system_path(),
                                           .sysroot = search_.sysroot,
                                           .exclude = windows_.excludes(search_.exclude)},
                                .from_wheels = search_.from_wheels,
                                .site_packages = search_.site_packages(),
                                .windows = {.dll_path = windows_.dll_path()},
                                .macos = macos_.options(),
                                .ignore = search_.ignore,
                                .gpu_targets = split_lists(gpu_targets_, ",;"),
                                .cpu_level = any_cpu_ ? 4 : linkage::parse_cpu_level(cpu_level_)};
    for (const fs::path& folder : options.search.library_path) {
      options.site_packages.push_back(folder);
    }
    return options;
  }

  audit::Audit audit_one(const std::string& path, const audit::AuditOptions& options) {
    const wheel::Wheel wheel = wheel::Wheel::open(path);
    audit::Audit audit = audit::audit_wheel(wheel, options);
    file_findings_.start(wheel, options.ignore);
    // A wheel that is yet to be repaired is held to the tag that it would get.
    wheel::WheelName name = wheel.name();
    name.platform_tags.push_back(audit.assessment.repaired_tag);
    linkage::append(audit.assessment.findings, file_findings_.for_audit(name));
    if (audit.pure() && !allow_pure_) {
      file_findings_.throw_if_blocking(wheel);  // its binaries may be mere pointers
      throw Error(fmt::format("{}: it has no {} library or program to audit", audit.file_name,
                              linkage::format_for(audit.target.os).conventions().system_name),
                  "--allow-pure-python-wheel accepts such a wheel");
    }
    return audit;
  }

  bool fails(const audit::Audit& audit) const {
    const auto fatal =
        std::ranges::find_if(audit.assessment.findings, [&](const linkage::Finding& finding) {
          return finding.id == "gpu-target" || (strict_ && finding.level == linkage::Level::error);
        });
    if (fatal == audit.assessment.findings.end()) return false;
    say(fmt::format("error: {}: {}\n", audit.file_name, fatal->line()));
    return true;
  }

  LibrarySearch search_;
  FileFindings file_findings_;
  WindowsFlags windows_;
  MacosFlags macos_;
  Strings wheels_, gpu_targets_;
  std::string cpu_level_;
  bool json_ = false, strict_ = false, any_cpu_ = false, allow_pure_ = false;
};

const Registered<Audit> registered;

}  // namespace
}  // namespace felloe::cli
