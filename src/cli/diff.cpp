#include "diff/diff.hpp"

#include "base/console.hpp"
#include "base/json.hpp"
#include "cli/command.hpp"

namespace felloe::cli {
namespace {

class DiffCommand : public Subcommand {
 public:
  About about() const override {
    return {"diff", "Say what differs between two wheels, and what grew"};
  }

  std::vector<Option> options() override {
    return {
        {"OLD", &before_, "FILE", "The first wheel", true},
        {"NEW", &after_, "FILE", "The second wheel", true},
        {"--json", &json_, "", "Print JSON in place of text"},
    };
  }

  ExitCode run() override {
    const diff::WheelDiff diff = diff::diff_wheels(before_, after_);
    print(json_ ? pretty_json(to_json(diff)) : render(diff, verbose()));
    return diff.identical ? ExitCode::success : ExitCode::failure;
  }

 private:
  std::string before_;
  std::string after_;
  bool json_ = false;
};

const Registered<DiffCommand> registered;

}  // namespace
}  // namespace felloe::cli
