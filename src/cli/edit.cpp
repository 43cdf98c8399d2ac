#include <ctime>

#include "base/console.hpp"
#include "cli/command.hpp"
#include "cli/finishing.hpp"
#include "identity/identity.hpp"
#include "wheel/wheel.hpp"

namespace felloe::cli {
namespace {

class EditCommand : public Subcommand {
 public:
  About about() const override {
    return {.name = "edit",
            .summary = "Change the name, version or requirements of wheels",
            .task = Task::change,
            .example = "felloe edit --local-version cu129 dist/*.whl"};
  }

  std::vector<Option> options() override {
    return {
        {"WHEEL", &wheels_, "FILE", "The wheels, which stay as they are", true},
        {"-w,--wheel-dir", &folder_, "DIR", "Where the edited wheels go (default: wheelhouse)"},
        {"--name", &identity_.name, "NAME", "Rename the distribution"},
        {"--version", &identity_.version, "VERSION", "Set the version"},
        {"--nightly", &identity_.nightly, "STAMP",
         "Make the version end in .devSTAMP: digits, a date, or `today` (in UTC)"},
        {"--local-version", &identity_.local_version, "LABEL", "Set the label after the +"},
        {"--no-local-version", &identity_.drop_local_version, "", "Drop the label after the +"},
        {"--build-tag", &identity_.build_tag, "TAG", "Set the build tag of the file name"},
        {"--add-requirement", &identity_.add_requirements, "REQUIREMENT", "Add a requirement"},
        {"--replace-requirement", &identity_.replace_requirements, "REQUIREMENT",
         "Replace the requirements of that name; 'OLD -> NEW' replaces those named OLD"},
        {"--remove-requirement", &identity_.remove_requirements, "NAME",
         "Remove the requirements of that name"},
    };
  }

  ExitCode run() override {
    if (identity_ == identity::IdentityOptions()) {
      throw Error("no change was asked for", "see `felloe edit --help`", ExitCode::usage);
    }
    if (identity_.nightly == "today")
      identity_.nightly = identity::nightly_stamp(std::time(nullptr));
    identity::check_identity(identity_);
    std::vector<wheel::Wheel> edited;
    for (const std::string& path : wheels_) {
      wheel::Wheel wheel = wheel::Wheel::open_lazily(path);
      for (const std::string& warning : identity::apply_identity(wheel, identity_)) warn(warning);
      const std::string file_name = wheel.name().file_name();
      for (const wheel::Wheel& earlier : edited) {
        if (earlier.name().file_name() != file_name) continue;
        fail("{} and {} would both become {}", earlier.path(), path, file_name);
      }
      edited.push_back(std::move(wheel));
    }
    for (const wheel::Wheel& wheel : edited)
      print(fmt::format("{}\n", write_wheel(wheel, folder_)));
    return ExitCode::success;
  }

 private:
  Strings wheels_;
  std::string folder_ = "wheelhouse";
  identity::IdentityOptions identity_;
};

const Registered<EditCommand> registered;

}  // namespace
}  // namespace felloe::cli
