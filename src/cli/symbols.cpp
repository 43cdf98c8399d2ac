#include "base/console.hpp"
#include "cli/finishing.hpp"
#include "wheel/wheel.hpp"

namespace felloe::cli {
namespace {

class Symbols : public Subcommand {
 public:
  About about() const override {
    return {.name = "symbols",
            .summary = "Move a wheel's debug information into a symbol tree for debuginfod",
            .task = Task::change,
            .example = "felloe symbols --store symbols dist/*.whl"};
  }

  std::vector<Option> options() override {
    std::vector<Option> all{
        {"WHEEL", &wheels_, "", "The wheels to strip", true},
        {"-w,--wheel-dir", &folder_, "DIR", "Where to write them (default: wheelhouse)"},
        {"--store", &store_, "DIR", "The tree to add to"},
        {"--ignore", &ignore_, "GLOB", "Leave these members alone"},
    };
    flags_.add_options(all);
    return all;
  }

  ExitCode run() override {
    if (store_.empty() && !flags_.uploads())
      throw Error("--store is required", {}, ExitCode::usage);
    WrittenWheels written;
    for (const std::string& path : wheels_) {
      wheel::Wheel wheel = wheel::Wheel::open(path);
      written.claim(wheel);
      const auto filer = flags_.make_filer(wheel, store_, ignore_);
      if (!filer)
        throw Error(path + " is no Windows wheel, so it needs --store", {}, ExitCode::usage);
      filer->before_repair(wheel);
      const symbols::FilingReport report = filer->finish(wheel, {});
      sbom::refresh_sbom(wheel);
      const fs::path output = write_wheel(wheel, folder_);
      say(render(report));
      print(output.string() + "\n");
    }
    return ExitCode::success;
  }

 private:
  SymbolFlags flags_;
  Strings wheels_, ignore_;
  std::string folder_ = "wheelhouse", store_;
};

const Registered<Symbols> registered;

}  // namespace
}  // namespace felloe::cli
