#include "base/console.hpp"
#include "cli/finishing.hpp"
#include "cli/library_search.hpp"
#include "wheel/wheel.hpp"

namespace felloe::cli {
namespace {

class Sbom : public Subcommand {
 public:
  About about() const override {
    return {.name = "sbom",
            .summary = "Add a CycloneDX SBOM of a wheel's bundled libraries, and their licences",
            .task = Task::change,
            .example = "felloe sbom -w wheelhouse dist/*.whl"};
  }

  std::vector<Option> options() override {
    std::vector<Option> all{
        {"WHEEL", &wheels_, "", "Repaired wheels", true},
        {"-w,--wheel-dir", &folder_, "DIR", "Where to write them; without it, print the SBOM"},
    };
    flags_.add_options(all);
    search_.add_options(all, false);
    return all;
  }

  ExitCode run() override {
    if (!folder_ && wheels_.size() > 1) {
      throw Error("only one SBOM can be printed", "give one wheel, or -w DIR", ExitCode::usage);
    }
    sbom::SbomOptions options = flags_.options();
    options.sysroot = search_.sysroot;
    options.library_path = search_.library_path();
    for (const fs::path& folder : search_.system_path().value_or(std::vector<fs::path>())) {
      options.library_path.push_back(folder);
    }
    WrittenWheels written;
    for (const std::string& path : wheels_) {
      wheel::Wheel wheel = wheel::Wheel::open(path);
      written.claim(wheel);
      const sbom::SbomResult result = within(path, [&] { return sbom::add_sbom(wheel, options); });
      const std::string output = folder_ ? write_wheel(wheel, *folder_).string() + "\n"
                                         : std::string(wheel.content(result.member).text());
      say(render(result));
      print(output);
    }
    return ExitCode::success;
  }

 private:
  SbomFlags flags_;
  LibrarySearch search_;
  Strings wheels_;
  std::optional<std::string> folder_;
};

const Registered<Sbom> registered;

}  // namespace
}  // namespace felloe::cli
