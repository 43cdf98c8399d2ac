#include "linkage/macho/linkage.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "linkage/macho/checks.hpp"
#include "linkage/macho/format.hpp"
#include "linkage/macho/names.hpp"
#include "linkage/macho/relink.hpp"
#include "linkage/macho/resolver.hpp"
#include "linkage/macho/tags.hpp"
#include "linkage/python_abi.hpp"

namespace felloe::linkage {
namespace {

// Of the platform that is asked for, or else of the wheel's tags.
std::vector<Target> claimed_targets(const wheel::WheelName& name, const std::string& platform) {
  const Strings tags = platform.empty() ? name.platform_tags : Strings{platform};
  std::vector<Target> targets;
  for (const std::string& tag : tags) {
    const auto target = Target::from_tag(tag);
    if (target && &format_for(target->os) == &macho_format()) targets.push_back(*target);
  }
  if (targets.empty()) fail("it is a macOS wheel, and cannot be {}", join(tags, ", "));
  return targets;
}

// The one that has every processor of the others.
Target covering(const std::vector<Target>& targets) {
  Target all = targets.front();
  for (const Target& target : targets) {
    if (target.is_universal) return target;
    if (target.arch != all.arch) all.is_universal = true;
  }
  if (all.is_universal) all.arch = Arch::aarch64;
  return all;
}

class MachoInclusion : public Inclusion {
 public:
  MachoInclusion(const wheel::Wheel& wheel, std::string folder, DylibResolver& resolver)
      : wheel_(wheel), folder_(std::move(folder)), resolver_(resolver) {}

  Strings split_request(const std::string& request) const override { return {request}; }
  std::string default_folder() const override { return folder_ + "/"; }

  bool is_folder(const std::string& target, const fs::path& file) const override {
    return is_dylib_name(file.string()) && !is_dylib_name(target);
  }

  std::vector<fs::path> locate(const std::string& source) override {
    return resolver_.locate(source);
  }

  bool wheel_has_library(const std::string& name) const override {
    return std::ranges::count(resolver_.own(), name, &MachoBinary::file_name) != 0;
  }

  bool is_own_name(const fs::path& path) override { return !fs::is_symlink(path); }

  // relink_macho() reports the binaries, once it has added them.
  std::optional<DataFile> add(const IncludedFile& file, Report&) override {
    if (!members_.insert(file.member).second) return std::nullopt;
    if (wheel_.find(file.member)) {
      // An earlier repair may have put it there, and edited it.
      if (macho::has_magic(wheel_.head(file.member))) return std::nullopt;
    } else if (resolver_.include(file.path, file.member)) {
      return std::nullopt;
    }
    return DataFile{file.path};
  }

 private:
  const wheel::Wheel& wheel_;
  std::string folder_;
  DylibResolver& resolver_;
  std::set<std::string> members_;
};

class MachoLinkage : public WheelLinkage {
 public:
  MachoLinkage(const wheel::Wheel& wheel, OpenOptions options)
      : wheel_(wheel),
        options_(std::move(options)),
        claimed_(claimed_targets(wheel.name(), options_.platform)),
        target_(covering(claimed_)),
        resolver_(wheel, target_, options_) {}

  Target target() const override { return target_; }

  std::vector<const Binary*> binaries() const override {
    return {resolver_.own().begin(), resolver_.own().end()};
  }

  Strings members_to_strip() const override {
    Strings members;
    for (const Binary* binary : resolver_.own()) members.push_back(binary->member);
    return members;
  }

  std::vector<fs::path> build_folders() const override { return options_.search.library_path; }

  void add_distribution(const Distribution& distribution) override {
    resolver_.add_distribution(distribution);
  }

  std::unique_ptr<Inclusion> start_including(wheel::Wheel& wheel, const RepairRules&) override {
    return std::make_unique<MachoInclusion>(wheel, dylib_folder(wheel, options_.macos), resolver_);
  }

  const Graph& resolve() override {
    Load load = resolver_.resolve();
    if (!load.objects.empty()) graph_.loads.push_back(std::move(load));
    return graph_;
  }

  // A Mach-O file carries no mark of a CPU level.
  Assessment assess(unsigned) override {
    Assessment assessment{.tag = target_.tag(), .findings = check()};
    if (graph_.loads.empty()) {
      // Modules for another system make no pure wheel, and leave nothing to describe.
      for (const Finding& finding : assessment.findings) {
        if (finding.level == Level::error) throw Error(finding.line());
      }
    } else {
      assessment.tag = tagged_for(target_, need_of(target_).version).tag();
      for (const Findings& more : {check_as_it_is(load()), check_versions(), check_python_abi()})
        append(assessment.findings, more);
    }
    assessment.repaired_tag = assessment.symbols_tag = assessment.tag;
    assessment.openmp_runtimes = openmp_runtimes();
    return assessment;
  }

  void check_loading(Report& report) override {
    Strings errors;
    std::string hint;
    for (const Finding& finding : check()) {
      if (finding.level != Level::error) {
        report.warnings.push_back(finding.line());
        continue;
      }
      errors.push_back(finding.line());
      if (finding.id == "missing-library") hint = missing_library_hint();
    }
    if (!errors.empty()) refuse("it would not load on " + target_.tag(), errors, hint);
  }

  // check_loading() has said all that there is to say of single libraries.
  void check_library(const Link&, const Binary&, Report&) const override {}

  ChosenTags choose_tags(const RepairRules&, Report& report) override {
    if (graph_.loads.empty()) return {{}, target_.tag()};
    std::set<std::string> tags;
    for (const Target& claimed : claimed_) tags.insert(choose_tag(claimed, report).tag());
    Report repeated;
    return {{tags.begin(), tags.end()}, choose_tag(target_, repeated).tag()};
  }

  void relink(wheel::Wheel& wheel, const RepairRules& rules, Report& report) override {
    if (graph_.loads.empty()) return;
    for (const Finding& finding : check_python_abi()) report.warnings.push_back(finding.line());
    relink_macho(wheel, load(), options_.macos, rules, report);
  }

 private:
  const Load& load() const { return graph_.loads.front(); }
  MacosNeed need_of(const Target& target) const { return macos_needed_by(load(), target); }

  Strings openmp_runtimes() const {
    Strings names;
    for (const Binary* binary : graph_.shipped()) {
      if (dylib_trait(binary->file_name(), Trait::openmp)) names.push_back(binary->name());
    }
    return names;
  }

  Findings check() const {
    Findings findings = resolver_.findings();
    if (!graph_.loads.empty()) append(findings, check_links(load(), target_, options_.macos));
    append(findings, check_openmp_runtimes(openmp_runtimes()));
    for (const std::string& pattern : resolver_.unused_excludes()) {
      findings.push_back({"unused-exclude", Level::warning, "",
                          fmt::format("--exclude {} matches no library that is needed", pattern)});
    }
    return findings;
  }

  Findings check_python_abi() const {
    std::vector<const Binary*> libraries;
    for (const MachoBinary* binary : resolver_.own()) {
      if (!binary->is_program()) libraries.push_back(binary);
    }
    Findings findings = check_stable_abi(wheel_.name(), libraries);
    append(findings, check_module_suffixes(wheel_.name(), libraries, {"darwin"}));
    return findings;
  }

  Findings check_versions() const {
    Findings findings;
    for (const Target& claimed : claimed_) {
      const MacosNeed need = need_of(claimed);
      if (need.binary.empty() || need.version <= claimed.oldest) continue;
      const bool has_better_tag = tagged_for(claimed, need.version).oldest > claimed.oldest;
      findings.push_back(
          {"wrong-tag", has_better_tag ? Level::error : Level::warning, need.binary,
           fmt::format("needs macOS {}, but the tag is {}", need.version.text(), claimed.tag())});
    }
    return findings;
  }

  // It is read only here, so that a stray variable cannot stop the repair of another system's
  // wheel.
  std::optional<Series> asked_macos() const {
    const std::string& version = options_.macos.oldest;
    if (version.empty()) return std::nullopt;
    if (const auto series = Series::of_version(version)) return series;
    throw Error(fmt::format("\"{}\" is not a version of macOS", version),
                "give --require-target-macos-version, or MACOSX_DEPLOYMENT_TARGET, as 11.0",
                ExitCode::usage);
  }

  Target choose_tag(const Target& claimed, Report& report) const {
    const MacosNeed need = need_of(claimed);
    const std::optional<Series> asked = options_.platform.empty() ? asked_macos() : claimed.oldest;
    if (asked && need.version > *asked && !need.binary.empty()) {
      refuse(fmt::format("it cannot run on macOS {}", asked->text()),
             {fmt::format("{} needs macOS {}", need.binary, need.version.text())},
             fmt::format("build that for the older macOS, or ask for {}",
                         next_tag(claimed, need.version)));
    }
    const Target tagged = tagged_for(claimed, asked.value_or(need.version));
    if (need.version > tagged.oldest && !need.binary.empty()) {
      report.warnings.push_back(fmt::format("{} needs macOS {}, but the tag can only say {}",
                                            need.binary, need.version.text(), tagged.tag()));
    }
    return tagged;
  }

  // The oldest tag that promises no more than `version`.
  static std::string next_tag(const Target& target, Series version) {
    if (tagged_for(target, version).oldest < version) version = {version.major + 1, 0};
    return tagged_for(target, version).tag();
  }

  const char* missing_library_hint() const {
    if (options_.search.origins) {
      return "add the library's package to environment.packages or its folder to "
             "repair.library-path, or exclude it in repair.exclude";
    }
    return "give the library's folder in DYLD_LIBRARY_PATH, or say who supplies it with "
           "--from-wheel or --exclude";
  }

  const wheel::Wheel& wheel_;
  OpenOptions options_;
  std::vector<Target> claimed_;
  Target target_;
  DylibResolver resolver_;
  Graph graph_;
};

}  // namespace

std::unique_ptr<WheelLinkage> open_macho_wheel(const wheel::Wheel& wheel, OpenOptions options) {
  return std::make_unique<MachoLinkage>(wheel, std::move(options));
}

}  // namespace felloe::linkage
