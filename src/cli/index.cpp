#include "base/console.hpp"
#include "cli/command.hpp"
#include "publish/publication.hpp"
#include "wheel/wheel.hpp"

namespace felloe::cli {
namespace {

class Index : public Subcommand {
 public:
  About about() const override { return {"index", "Add loose wheels to a static package index"}; }

  std::vector<Option> options() override {
    return {{"DIR", &root_, "", "The index's root: a folder or s3://BUCKET/PREFIX", true},
            {"WHEEL", &wheels_, "", "The wheels", true},
            {"--dry-run", &dry_run_, "", "Show what would be done, and change nothing"}};
  }

  ExitCode run() override {
    const auto index = publish::open_static_index(root_);
    std::string text;
    for (const std::string& path : wheels_) {
      wheel::Wheel::open(path);
      const auto file = publish::HashedFile::of(path);
      text += publish::describe_step(index->plan(file), dry_run_, file.name(), root_);
    }
    if (!dry_run_) index->send();
    print(text);
    return ExitCode::success;
  }

 private:
  std::string root_;
  Strings wheels_;
  bool dry_run_ = false;
};

const Registered<Index> registered;

}  // namespace
}  // namespace felloe::cli
