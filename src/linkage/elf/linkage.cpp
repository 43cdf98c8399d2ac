#include "linkage/elf/linkage.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "linkage/elf/assess.hpp"
#include "linkage/elf/binding.hpp"
#include "linkage/elf/checks.hpp"
#include "linkage/elf/demands.hpp"
#include "linkage/elf/inclusion.hpp"
#include "linkage/elf/names.hpp"
#include "linkage/elf/preload.hpp"
#include "linkage/elf/relink.hpp"

namespace felloe::linkage {
namespace {

// `linux_*` names no C library, so it cannot choose among the binaries.
std::optional<Target> wanted_target(const std::string& platform) {
  if (platform.starts_with("linux_")) return std::nullopt;
  return linux_target_of_tag(platform);
}

// "manylinux_2_28" leaves the architecture to the wheel.
std::string full_platform(const std::string& platform, Arch arch) {
  const bool bare = !platform.empty() && !linux_target_of_tag(platform);
  const std::string full = fmt::format("{}_{}", platform, arch);
  return bare && (platform == "linux" || find_policy(full)) ? full : platform;
}

void check_architecture(const wheel::WheelName& name, const std::string& platform, Arch arch) {
  if (const auto wanted = linux_target_of_tag(platform)) {
    if (wanted->arch != arch) fail("its binaries are for {}, not for {}", arch, platform);
    return;
  }
  const auto tagged = linux_target_of_tag(name.platform_tags.front());
  if (tagged && tagged->arch != arch) {
    throw Error(fmt::format("it is tagged for {}, but its binaries are for {}", tagged->arch, arch),
                fmt::format("if the tag is wrong, give --plat a tag that ends in _{}", arch));
  }
}

bool depends_on_site(const Graph& graph) {
  return std::ranges::any_of(graph.loads, [](const Load& load) {
    return std::ranges::any_of(load.objects, [](const Object& object) {
      return std::ranges::count(object.links, Source::site, &Link::source) != 0;
    });
  });
}

class ElfLinkage : public WheelLinkage {
 public:
  ElfLinkage(const wheel::Wheel& wheel, OpenOptions options)
      : name_(wheel.name()),
        options_(std::move(options)),
        contents_(wheel, wanted_target(options_.platform), options_.ignore) {
    if (options_.purpose == Purpose::repair) read_platform();
  }

  Target target() const override { return contents_.target; }

  std::vector<const Binary*> binaries() const override {
    const std::vector<const ElfBinary*> own = contents_.list();
    return {own.begin(), own.end()};
  }

  Strings members_to_strip() const override {
    Strings members;
    for (const auto& binary : contents_.binaries) members.push_back(binary->member);
    return members;
  }

  std::vector<fs::path> build_folders() const override {
    std::vector<fs::path> folders = options_.search.library_path;
    for (const auto& binary : contents_.binaries) {
      for (const std::string& entry : binary->search_path()) {
        if (entry.starts_with('/')) folders.emplace_back(entry);
      }
    }
    return folders;
  }

  void add_distribution(const Distribution& distribution) override {
    contents_.add_distribution(distribution);
  }

  std::unique_ptr<Inclusion> start_including(wheel::Wheel& wheel,
                                             const RepairRules& rules) override {
    return elf_inclusion(wheel, rules.folder, contents_, loader(), included_);
  }

  const Graph& resolve() override {
    std::vector<const ElfBinary*> all = contents_.list();
    all.insert(all.end(), included_.binaries.begin(), included_.binaries.end());
    if (!all.empty()) graph_ = loader().load_all(all);
    if (options_.make_companions) {
      for (const Companion& companion : options_.make_companions(graph_.shipped()))
        attach(companion);
    }
    return graph_;
  }

  Assessment assess(unsigned cpu_level) override {
    Assessment assessment;
    if (!graph_.loads.empty())
      assessment = assess_elf(name_, contents_, loader(), graph_, cpu_level);
    Findings unread;
    for (const std::string& text : contents_.warnings) {
      unread.push_back({"not-audited", Level::warning, "", text});
    }
    assessment.findings.insert(assessment.findings.begin(), unread.begin(), unread.end());
    return assessment;
  }

  void check_loading(Report& report) override {
    extend(report.warnings, contents_.warnings);
    const Strings failures = load_failures(graph_);
    if (failures.empty()) return;
    refuse("its libraries cannot all be loaded", failures,
           options_.search.origins
               ? "add the library's package to environment.packages or its folder to "
                 "repair.library-path, or exclude it in repair.exclude"
               : "add the library's folder to LD_LIBRARY_PATH, say who supplies it with "
                 "--from-wheel or --exclude, or --ignore a file that is only data (in a recipe: "
                 "repair.library-path, from-wheels, exclude and ignore)");
  }

  void check_library(const Link& link, const Binary& library, Report& report) const override {
    if (link.source == Source::outside) check_bundled_file(link, library.file, report.warnings);
    if (link.source == Source::wheel && so_trait(link.name, Trait::driver)) {
      report.warnings.push_back(library.member + " hides the driver's own library");
    }
  }

  ChosenTags choose_tags(const RepairRules& rules, Report& report) override {
    if (graph_.loads.empty()) return {{}, std::ranges::min(name_.platform_tags)};
    warn_of_unused_excludes(report.warnings);
    if (portable_ && depends_on_site(graph_)) {
      portable_ = false;
      if (asked_) report.warnings.push_back("it depends on the site, so it is not " + platform_);
    }
    ChosenTags tags{{target().tag()}, target().tag()};
    if (portable_) {
      tags =
          choose_policy_tags(graph_, target(), name_.platform_tags, asked_, rules, report.warnings);
    }
    check_cpu_level(graph_, rules);
    check_executable_stacks(graph_, rules);
    chosen_ = find_policy(tags.oldest);
    return tags;
  }

  void relink(wheel::Wheel& wheel, const RepairRules& rules, Report& report) override {
    if (graph_.loads.empty()) return;
    check_shared_members(graph_, report.warnings);
    for (const Findings& findings :
         {contents_.check_python_abi(name_), check_bindings(graph_, loader().machine(), chosen_)}) {
      for (const Finding& finding : findings) report.warnings.push_back(finding.line());
    }
    relink_elf(wheel, {contents_, graph_, options_, rules, included_.folders, portable_}, report);
    if (rules.preload) {
      add_preloading(wheel, graph_, contents_.installation.site_packages(), report.warnings);
    }
  }

 private:
  void read_platform() {
    const Arch arch = contents_.target.arch;
    check_architecture(name_, options_.platform, arch);
    platform_ = full_platform(options_.platform, arch);
    portable_ = !platform_.starts_with("linux_");
    if (portable_ && !platform_.empty()) asked_ = policy_for(platform_);
    if (asked_ && asked_->target() != target()) fail("its binaries are not for {}", platform_);
  }

  // It is made on first use, since a wheel without binaries can be audited on any machine.
  Loader& loader() {
    if (!loader_) {
      const std::vector<Policy>& policies = policies_for(target());
      if (policies.empty()) fail("no policy covers {}", target().arch);
      const bool audit = options_.purpose == Purpose::audit;
      loader_.emplace(contents_.installation, asked_.value_or(policies.back()), options_.search,
                      audit ? SystemLibraries::load : SystemLibraries::assume);
    }
    return *loader_;
  }

  // Links the companion to its user, in each load that has the user.
  void attach(const Companion& companion) {
    std::unique_ptr<ElfBinary>& binary = companions_[companion.file];
    if (!binary) binary = ElfBinary::open(companion.file);
    for (Load& load : graph_.loads) {
      const auto index_of = [&](const Binary* wanted) {
        const auto found = std::ranges::find(load.objects, wanted, &Object::binary);
        return static_cast<std::size_t>(found - load.objects.begin());
      };
      const std::size_t user = index_of(companion.user);
      if (user == load.objects.size()) continue;
      const std::size_t index = index_of(binary.get());
      if (index == load.objects.size()) {
        Object object{binary.get(), Source::outside, companion.file, user};
        for (const std::string& name : binary->needed())
          object.links.push_back({name, Source::system});
        load.objects.push_back(std::move(object));
      }
      load.objects[user].links.push_back({.name = companion.file.filename(),
                                          .source = Source::outside,
                                          .object = index,
                                          .replaced_versions = companion.replaced_versions});
    }
  }

  void warn_of_unused_excludes(Strings& warnings) {
    for (const std::string& pattern : loader().unused_excludes()) {
      warnings.push_back(fmt::format("--exclude {} matches no library that is needed{}", pattern,
                                     pattern.ends_with(".so") ? "; try " + pattern + "*" : ""));
    }
  }

  wheel::WheelName name_;
  OpenOptions options_;
  Contents contents_;
  std::string platform_;  // the one asked for, with its architecture
  std::optional<Policy> asked_, chosen_;
  bool portable_ = true;  // the wheel gets a policy's tag
  std::optional<Loader> loader_;
  IncludedElf included_;
  std::map<fs::path, std::unique_ptr<ElfBinary>> companions_;
  Graph graph_;
};

}  // namespace

std::unique_ptr<WheelLinkage> open_elf_wheel(const wheel::Wheel& wheel, OpenOptions options) {
  return std::make_unique<ElfLinkage>(wheel, std::move(options));
}

}  // namespace felloe::linkage
