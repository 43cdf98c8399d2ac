#include "repair/repair.hpp"

#include <algorithm>

#include "base/console.hpp"
#include "base/parallel.hpp"
#include "cli/file_findings.hpp"
#include "cli/finishing.hpp"
#include "cli/library_search.hpp"
#include "cli/macos_flags.hpp"
#include "cli/windows_flags.hpp"
#include "linkage/cpu_level.hpp"
#include "wheel/wheel.hpp"

namespace felloe::cli {
namespace {

void require_choice(const std::string& flag, const std::string& value, const Strings& choices) {
  if (has(choices, value)) return;
  throw Error(fmt::format("{} cannot be {}", flag, value), "choose from " + join(choices, ", "),
              ExitCode::usage);
}

class Repair : public Subcommand {
 public:
  About about() const override {
    return {.name = "repair",
            .summary = "Bundle a wheel's outside libraries and give it a portable tag",
            .task = Task::change,
            .example = "felloe repair -w wheelhouse dist/*.whl"};
  }

  std::vector<Option> options() override {
    std::vector<Option> all{
        {"WHEEL", &wheels_, "", "The wheels to repair", true},
        {"-w,--wheel-dir", &folder_, "DIR", "Where to write them (default: wheelhouse)"},
        {"--plat", &platform_, "TAG",
         "The tag to hold them to (default: auto, the oldest that fits)", false, "AUDITWHEEL_PLAT"},
        {"--only-plat", &repair_.only_platform, "", "Add no older tag that also fits"},
        {"--no-update-tags", &keep_tags_, "", "Leave the tags as they are"},
        {"-L,--lib-sdir", &library_folder_, "SUFFIX",
         "Libraries go into the distribution's name plus this (default: .libs). macOS: into this "
         "folder of the package (default: .dylibs)"},
        {"-z,--zip-compression-level", &level_, "0-9", "Compress every member anew at this level",
         false, "AUDITWHEEL_ZIP_COMPRESSION_LEVEL"},
        {"--strip", &repair_.strip, "", "Strip symbols from the binaries"},
        {"--strip-program", &repair_.strip_program, "PATH", "The strip to run", false, "STRIP"},
        {"--include", &repair_.include, "SOURCE[=TARGET]",
         "Add a library, data file or folder under its own name"},
        {"--preload", &repair_.preload, "", "Also load --from-wheel libraries in __init__.py"},
        {"--site", &sites_, "DIR", "Libraries under DIR stay there, and the tag stays linux_*"},
        {"--gpu-targets", &gpu_targets_, "LIST",
         "Fail unless there is code for these: sm_80,gfx90a"},
        {"--cpu-level", &repair_.cpu_level, "LEVEL", "Accept binaries built for this: x86-64-v3"},
        {"--disable-isa-ext-check", &any_cpu_, "", "Accept binaries built for any CPU level"},
        {"--executable-stack", &stack_, "refuse|clear|allow",
         "What to do with a library that asks for one (default: refuse)"},
        {"--allow-pure-python-wheel", &repair_.allow_no_binaries, "",
         "Pass a wheel without binaries through"},
        {"--patcher", &patcher_, "NAME",
         "`none` refuses a wheel whose binaries would have to change", false, "AUDITWHEEL_PATCHER"},
        {"-j,--jobs", &jobs_, "N", "Threads to use (default: all cores)"},
        {"--symbols", &store_, "DIR", "First move debug information into this symbol tree"},
        {"--sbom", &sbom_, "", "Add an SBOM even if no bundled library's package is known"},
        {"--no-sbom", &no_sbom_, "", "Add no SBOM and no licence texts"},
    };
    search_.add_options(all, true);
    file_findings_.add_options(all);
    symbol_flags_.add_options(all);
    sbom_flags_.add_options(all);
    windows_.add_options(all, true);
    macos_.add_options(all, true);
    return all;
  }

  ExitCode run() override {
    settle_options();
    for (const std::string& path : wheels_) repair_one(path);
    return ExitCode::success;
  }

 private:
  void repair_one(const std::string& path) {
    sbom::SbomOptions sbom = sbom_flags_.options();
    repair::RepairOptions options = repair_;
    wheel::Wheel wheel = wheel::Wheel::open(path);
    file_findings_.start(wheel, options.ignore);
    file_findings_.throw_if_blocking(wheel);
    const auto filer = symbol_flags_.make_filer(wheel, store_.value_or(""), options.ignore);
    if (filer) {
      filer->before_repair(wheel);
      options.prepare_library = [&](const fs::path& file) { return filer->prepare_library(file); };
    }
    repair::RepairResult result = repair::repair(wheel, options);
    file_findings_.add(result.supplied);
    file_findings_.throw_if_blocking(wheel);
    extend(result.warnings, file_findings_.warnings(wheel.name()));
    std::string summary = render(result);
    if (filer) summary += render(filer->finish(wheel, result.supplied));

    sbom.supplied = result.supplied;
    sbom.sysroot = options.sysroot;
    sbom.library_path = options.library_path;
    sbom.only_if_attributed = !sbom_ && !sbom_flags_.given();
    const bool added = std::ranges::any_of(
        result.supplied, [](const repair::Supplied& item) { return !item.member.empty(); });
    if (!no_sbom_ && (added || !sbom.only_if_attributed)) {
      summary += render(sbom::add_sbom(wheel, sbom));
    } else {
      sbom::refresh_sbom(wheel);
    }
    written_.claim(wheel);
    const fs::path output = write_wheel(wheel, folder_, {.level = level_});
    say(summary);
    print(output.string() + "\n");
  }

  void settle_options() {
    require_choice("--patcher", patcher_, {"felloe", "patchelf", "lief-patchelf", "none"});
    require_choice("--executable-stack", stack_, {"refuse", "clear", "allow"});
    if (level_ > 9U) throw Error("the compression level must be 0 to 9", {}, ExitCode::usage);
    if (jobs_ > 0U) set_thread_count(jobs_.value_or(1));
    repair_.platform = platform_ == "auto" ? "" : platform_;
    repair_.update_tags = !keep_tags_;
    repair_.may_edit = patcher_ != "none";
    if (stack_ == "clear") repair_.executable_stack = repair::ExecutableStack::clear;
    if (stack_ == "allow") repair_.executable_stack = repair::ExecutableStack::allow;
    if (any_cpu_) repair_.cpu_level = "x86-64-v4";
    repair_.gpu_targets = split_lists(gpu_targets_, ",;");
    repair_.site_folders.assign(sites_.begin(), sites_.end());
    repair_.library_path = search_.library_path();
    repair_.system_path = search_.system_path();
    repair_.site_packages = search_.site_packages();
    repair_.sysroot = search_.sysroot;
    repair_.exclude = search_.exclude;
    repair_.from_wheels = search_.from_wheels;
    repair_.ignore = search_.ignore;
    windows_.apply_to(repair_);
    repair_.macos = macos_.options();
    if (library_folder_) repair_.folder_suffix = repair_.macos.folder = *library_folder_;
    file_findings_.settle(linkage::parse_cpu_level(repair_.cpu_level));
  }

  repair::RepairOptions repair_;
  LibrarySearch search_;
  FileFindings file_findings_;
  SymbolFlags symbol_flags_;
  SbomFlags sbom_flags_;
  WrittenWheels written_;
  std::optional<std::string> store_, library_folder_;
  WindowsFlags windows_;
  MacosFlags macos_;
  Strings wheels_, sites_, gpu_targets_;
  std::string folder_ = "wheelhouse", platform_, patcher_ = "felloe", stack_ = "refuse";
  std::optional<unsigned> level_, jobs_;
  bool keep_tags_ = false, any_cpu_ = false, sbom_ = false, no_sbom_ = false;
};

const Registered<Repair> registered;

}  // namespace
}  // namespace felloe::cli
