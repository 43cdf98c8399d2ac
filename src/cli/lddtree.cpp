#include "base/console.hpp"
#include "base/json.hpp"
#include "cli/library_search.hpp"
#include "linkage/elf/load_tree.hpp"

namespace felloe::cli {
namespace {

class Lddtree : public Subcommand {
 public:
  About about() const override {
    return {.name = "lddtree",
            .summary = "Show the libraries that an ELF file would load, without running it",
            .task = Task::inspect,
            .example = "felloe lddtree build/demo/core.so"};
  }

  std::vector<Option> options() override {
    std::vector<Option> all{{"FILE", &path_, "", "A library or program", true},
                            {"--json", &json_, "", "Print JSON"}};
    search_.add_options(all, false);
    return all;
  }

  ExitCode run() override {
    const linkage::LoadTree tree =
        linkage::describe_load(path_, {.library_path = search_.library_path(),
                                       .system_path = search_.system_path(),
                                       .sysroot = search_.sysroot});
    print(json_ ? pretty_json(tree.json) : tree.text);
    return ExitCode::success;
  }

 private:
  LibrarySearch search_;
  std::string path_;
  bool json_ = false;
};

const Registered<Lddtree> registered;

}  // namespace
}  // namespace felloe::cli
