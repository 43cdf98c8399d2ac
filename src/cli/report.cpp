#include "base/console.hpp"
#include "base/file.hpp"
#include "cli/command.hpp"
#include "publish/sign_off.hpp"
#include "report/html.hpp"
#include "report/markdown.hpp"
#include "report/sarif.hpp"

namespace felloe::cli {
namespace {

class Report : public Subcommand {
 public:
  About about() const override {
    return {.name = "report",
            .summary = "Write an HTML or Markdown report of the last run",
            .task = Task::release,
            .example = "felloe report wheelhouse"};
  }

  std::vector<Option> options() override {
    return {
        {"DIR", &folder_, "", "The output folder of `felloe build` (default: wheelhouse)"},
        {"-o,--output", &output_, "FILE", "Where the page goes (default: DIR/records/report.html)"},
        {"--markdown", &markdown_, "", "Make a Markdown summary; it is printed unless -o is given"},
        {"--sarif", &sarif_, "", "Likewise, the findings of the scans as SARIF"},
        {"--only-open", &only_open_, "",
         "Leave accepted findings out of the SARIF, for GitHub, which would show them as alerts"},
    };
  }

  ExitCode run() override {
    const std::string page = make_page();
    const std::string output = output_.value_or(
        markdown_ || sarif_ ? "-" : (fs::path(folder_) / "records/report.html").string());
    if (output != "-") write_file(output, page);
    print(output == "-" ? page : output + "\n");
    return ExitCode::success;
  }

 private:
  std::string make_page() const {
    if (sarif_) return report::sarif_of_run(folder_, only_open_);
    report::RunSummary summary = report::summarize_run(folder_);
    summary.sign_off = publish::sign_off(folder_);
    return markdown_ ? report::to_markdown(summary) : report::to_html(summary);
  }

  std::string folder_ = "wheelhouse";
  std::optional<std::string> output_;
  bool markdown_ = false;
  bool sarif_ = false;
  bool only_open_ = false;
};

const Registered<Report> registered;

}  // namespace
}  // namespace felloe::cli
