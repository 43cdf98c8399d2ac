#include "base/console.hpp"
#include "base/file.hpp"
#include "cli/command.hpp"
#include "publish/publication.hpp"
#include "source/fetch.hpp"
#include "wheel/release_name.hpp"
#include "wheel/wheel.hpp"

namespace felloe::cli {
namespace {

void check_package(const fs::path& file) {
  if (!wheel::is_sdist_name(file.filename().string())) {
    wheel::Wheel::open(file);
    return;
  }
  wheel::ReleaseName::of_file(file.filename().string());
  const TempDir scratch;
  source::unpack_sdist(file, scratch.path());
  source::sdist_project(file, scratch.path());
}

class Index : public Subcommand {
 public:
  About about() const override {
    return {.name = "index",
            .summary = "Add loose wheels and sdists to a static package index",
            .task = Task::release,
            .example = "felloe index /srv/simple dist/*.whl"};
  }

  std::vector<Option> options() override {
    return {{"DIR", &root_, "", "The index's root: a folder or s3://BUCKET/PREFIX", true},
            {"WHEEL", &wheels_, "", "The wheels and sdists", true},
            {"--dry-run", &dry_run_, "", "Show what would be done, and change nothing"}};
  }

  ExitCode run() override {
    const auto index = publish::open_static_index(root_);
    std::string text;
    for (const std::string& path : wheels_) {
      check_package(path);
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
