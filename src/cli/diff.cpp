#include "diff/diff.hpp"

#include "base/console.hpp"
#include "base/file.hpp"
#include "base/interrupt.hpp"
#include "base/json.hpp"
#include "cli/command.hpp"
#include "diff/earlier_wheel.hpp"
#include "diff/losses.hpp"
#include "scan/rules.hpp"

namespace felloe::cli {
namespace {

class DiffCommand : public Subcommand {
 public:
  About about() const override {
    return {.name = "diff",
            .summary = "Say what differs between two wheels, what grew, and what was lost",
            .task = Task::inspect,
            .example = "felloe diff --lost demo==1.2 wheelhouse/demo-1.3-*.whl"};
  }

  std::vector<Option> options() override {
    return {
        {"OLD", &before_, "FILE",
         "The first wheel; or a folder of wheels, or NAME or NAME==VERSION on the index", true},
        {"NEW", &after_, "FILE", "The second wheel", true},
        {"--lost", &only_lost_, "", "Show only what was lost, and fail only for that"},
        {"--exclude", &exclusions_, "RULE:PATH:REASON", "Accept a loss of matching members"},
        {"--json", &json_, "", "Print JSON in place of text"},
    };
  }

  ExitCode run() override {
    const auto after = wheel::Wheel::open_lazily(after_);
    const TempDir downloads;
    const fs::path before = earlier_wheel(after.name(), downloads.path());
    const scan::ScanResult lost = losses(wheel::Wheel::open_lazily(before), after);
    // A download is gone afterwards, so its folder would tell nothing.
    const fs::path shown = is_inside(before, downloads.path()) ? before.filename() : before;
    if (only_lost_) {
      if (!json_) say(fmt::format("comparing with {}\n", shown));
      print(json_ ? pretty_json(to_json(lost)) : scan::render(lost, true));
      return lost.passed() ? ExitCode::success : ExitCode::failure;
    }

    diff::WheelDiff diff = diff::diff_wheels(before, after_);
    diff.before.file = shown.string();
    if (json_) {
      Json json = to_json(diff);
      json["findings"] = to_json(lost).at("findings");
      print(pretty_json(json));
    } else {
      print(render(diff, verbose()));
      for (const std::string& line : scan::warning_lines(lost.findings))
        print(fmt::format("lost: {}\n", line));
    }
    return diff.identical ? ExitCode::success : ExitCode::failure;
  }

 private:
  fs::path earlier_wheel(const wheel::WheelName& name, const fs::path& downloads) const {
    if (!diff::names_release_by_path(before_) && !fs::is_regular_file(before_))
      return diff::download_earlier_wheel(before_, name, downloads);
    return fs::is_directory(before_) ? diff::choose_earlier_wheel(before_, name)
                                     : fs::path(before_);
  }

  scan::ScanResult losses(const wheel::Wheel& before, const wheel::Wheel& after) const {
    scan::ScanOptions options;
    if (only_lost_) options.fail_on = {"warning"};
    for (const std::string& text : exclusions_)
      options.exclusions.push_back(scan::Exclusion::parse(text));
    scan::ScanResult result{.wheel = after.name().file_name()};
    try {
      result.findings = diff::find_losses(before, after);
    } catch (const Error& error) {
      check_interrupt();
      if (only_lost_) throw;
      // The bytes of a malformed binary can be compared all the same.
      scan::FindingCollector(result.findings, "").add("FE9100", error.what());
    }
    for (const wheel::Member& member : after.members()) {
      ++result.members;
      result.bytes += member.size;
    }
    scan::judge(result.findings, options);
    return result;
  }

  std::string before_;
  std::string after_;
  Strings exclusions_;
  bool only_lost_ = false;
  bool json_ = false;
};

const Registered<DiffCommand> registered;

}  // namespace
}  // namespace felloe::cli
