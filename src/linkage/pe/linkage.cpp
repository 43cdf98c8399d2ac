#include "linkage/pe/linkage.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "linkage/pe/checks.hpp"
#include "linkage/pe/format.hpp"
#include "linkage/pe/inclusion.hpp"
#include "linkage/pe/names.hpp"
#include "linkage/pe/relink.hpp"

namespace felloe::linkage {
namespace {

// The platform that is asked for, or else the first of the wheel's.
Target choose_target(const wheel::WheelName& name, const std::string& platform) {
  const Strings tags = platform.empty() ? name.platform_tags : Strings{platform};
  for (const std::string& tag : tags) {
    const auto target = Target::from_tag(tag);
    if (target && &format_for(target->os) == &pe_format()) return *target;
  }
  fail("it is a Windows wheel, and cannot be {}", join(tags, ", "));
}

std::vector<fs::path> search_path_of(const OpenOptions& options) {
  const std::vector<fs::path>& library_path = options.search.library_path;
  std::vector<fs::path> folders;
  if (options.windows.search_build_folders) {
    for (const fs::path& folder : library_path) {
      folders.push_back(folder);
      if (folder.filename() == "lib") folders.push_back(folder.parent_path() / "bin");
    }
  }
  folders.insert(folders.end(), options.windows.dll_path.begin(), options.windows.dll_path.end());
  if (options.purpose == Purpose::repair) {
    folders.insert(folders.end(), library_path.begin(), library_path.end());
  }
  return folders;
}

class PeLinkage : public WheelLinkage {
 public:
  PeLinkage(const wheel::Wheel& wheel, OpenOptions options)
      : wheel_(wheel),
        options_(std::move(options)),
        target_(choose_target(wheel.name(), options_.platform)),
        search_path_(search_path_of(options_)),
        resolver_(wheel, target_, search_path_, options_),
        packages_(wheel, options_.windows.namespace_packages) {
    for (const auto& binary : resolver_.binaries()) own_.push_back(binary.get());
    auto& origins = options_.search.origins;
    if (origins && options_.windows.search_build_folders) {
      origins->insert(origins->end(), search_path_.begin(), search_path_.end());
    }
  }

  Target target() const override { return target_; }
  std::vector<const Binary*> binaries() const override { return own_; }

  Strings members_to_strip() const override {
    Strings members;
    for (const wheel::Member& member : wheel_.members()) {
      if (is_pe_name(member.name) && !glob_match_any(options_.ignore, member.name)) {
        members.push_back(member.name);
      }
    }
    return members;
  }

  std::vector<fs::path> build_folders() const override { return search_path_; }

  void add_distribution(const Distribution& distribution) override {
    resolver_.add_distribution(distribution);
  }

  // Without a package, no code could tell Windows of a folder, so files go to the top.
  std::unique_ptr<Inclusion> start_including(wheel::Wheel& wheel,
                                             const RepairRules& rules) override {
    return pe_inclusion(wheel, packages_.inits().empty() ? "./" : rules.folder + "/", resolver_);
  }

  const Graph& resolve() override {
    if (!resolver_.binaries().empty()) graph_.loads.push_back(resolver_.resolve());
    return graph_;
  }

  // A PE file carries no mark of a CPU level.
  Assessment assess(unsigned) override {
    const std::string tag = target_.tag();
    Assessment assessment{.tag = tag, .repaired_tag = tag, .symbols_tag = tag, .findings = check()};
    if (graph_.loads.empty()) {
      // Modules for another system make no pure wheel, and leave nothing to describe.
      for (const Finding& finding : assessment.findings) {
        if (finding.level == Level::error) throw Error(finding.line());
      }
      return assessment;
    }
    append(assessment.findings, check_layout(graph_.loads.front(), packages_));
    for (const Binary* binary : graph_.shipped()) {
      if (dll_trait(binary->file_name(), Trait::openmp)) {
        assessment.openmp_runtimes.push_back(binary->name());
      }
    }
    return assessment;
  }

  void check_loading(Report& report) override {
    Strings errors;
    std::string hint;
    for (const Finding& finding : check()) {
      if (finding.level == Level::error) {
        errors.push_back(finding.line());
      } else {
        report.warnings.push_back(finding.line());
      }
      if (finding.id == "missing-library") hint = missing_dll_hint();
    }
    if (!errors.empty()) refuse("it would not load on " + target_.tag(), errors, hint);
  }

  // check_loading() has said all that there is to say of single DLLs.
  void check_library(const Link&, const Binary&, Report&) const override {}

  ChosenTags choose_tags(const RepairRules&, Report&) override {
    const std::string tag = target_.tag();
    if (graph_.loads.empty() || has(wheel_.name().platform_tags, tag)) return {{}, tag};
    return {{tag}, tag};
  }

  void relink(wheel::Wheel& wheel, const RepairRules& rules, Report& report) override {
    if (graph_.loads.empty()) return;
    const Load& load = graph_.loads.front();
    const Layout layout = lay_out(wheel, load, packages_, rules.folder, options_.windows);
    relink_pe(wheel, load, layout, options_, rules, report);
  }

 private:
  Findings check() const {
    Findings findings = resolver_.findings();
    for (const Load& load : graph_.loads) {
      append(findings, check_imports(load, wheel_.name(), target_));
    }
    for (const std::string& pattern : resolver_.unused_excludes()) {
      findings.push_back({"unused-exclude", Level::warning, "",
                          fmt::format("--exclude {} matches no DLL that is needed", pattern)});
    }
    return findings;
  }

  const char* missing_dll_hint() const {
    if (options_.search.origins) {
      return "add the DLL's package to environment.packages or its folder to "
             "repair.library-path, or exclude it in repair.exclude";
    }
    return "give the DLL's folder with --add-path, or say who supplies it with --from-wheel or "
           "--exclude";
  }

  const wheel::Wheel& wheel_;
  OpenOptions options_;
  Target target_;
  std::vector<fs::path> search_path_;
  DllResolver resolver_;
  Packages packages_;
  std::vector<const Binary*> own_;
  Graph graph_;
};

}  // namespace

std::unique_ptr<WheelLinkage> open_pe_wheel(const wheel::Wheel& wheel, OpenOptions options) {
  return std::make_unique<PeLinkage>(wheel, std::move(options));
}

}  // namespace felloe::linkage
