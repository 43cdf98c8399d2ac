#include "base/console.hpp"
#include "cli/command.hpp"
#include "cli/finishing.hpp"
#include "repair/macho_merge.hpp"
#include "sbom/sbom.hpp"

namespace felloe::cli {
namespace {

class Merge : public Subcommand {
 public:
  About about() const override {
    return {.name = "merge",
            .summary = "Join a macOS wheel for arm64 and one for x86_64 into a universal2 wheel",
            .task = Task::change,
            .example = "felloe merge wheelhouse/*_arm64.whl wheelhouse/*_x86_64.whl"};
  }

  std::vector<Option> options() override {
    return {{"WHEEL", &wheels_, "", "The two wheels, repaired", true},
            {"-w,--wheel-dir", &folder_, "DIR", "Where to write the result (default: wheelhouse)"},
            {"--take-first", &take_first_, "GLOB",
             "Where these members differ and are no binaries, take the first wheel's"}};
  }

  ExitCode run() override {
    if (wheels_.size() != 2)
      throw Error("merge takes two wheels", "see `felloe merge --help`", ExitCode::usage);
    wheel::Wheel merged = wheel::Wheel::open(wheels_[0]);
    const wheel::Wheel other = wheel::Wheel::open(wheels_[1]);
    for (const std::string& warning : repair::merge_into_universal(merged, other, take_first_))
      warn(warning);
    sbom::refresh_sbom(merged);
    print(write_wheel(merged, folder_).string() + "\n");
    return ExitCode::success;
  }

 private:
  Strings wheels_, take_first_;
  std::string folder_ = "wheelhouse";
};

const Registered<Merge> registered;

}  // namespace
}  // namespace felloe::cli
