#include "runner/doctor.hpp"

#include "base/console.hpp"
#include "base/json.hpp"
#include "cli/command.hpp"
#include "report/table.hpp"

namespace felloe::cli {
namespace {

class Doctor : public Subcommand {
 public:
  About about() const override {
    return {.name = "doctor",
            .summary = "Say what this machine can build, and how to get the rest",
            .task = Task::set_up,
            .example = "felloe doctor"};
  }
  std::vector<Option> options() override { return {{"--json", &json_, "", "Print JSON"}}; }

  ExitCode run() override {
    std::vector<Strings> rows;
    Json abilities = Json::array();
    for (const runner::Ability& ability : runner::machine_abilities()) {
      rows.push_back({ability.name, ability.present ? "yes" : "no", ability.detail});
      abilities.push_back(
          {{"name", ability.name}, {"present", ability.present}, {"detail", ability.detail}});
    }
    print(json_ ? pretty_json({{"format", 1}, {"abilities", abilities}})
                : report::render_table(rows));
    return ExitCode::success;
  }

 private:
  bool json_ = false;
};

const Registered<Doctor> registered;

}  // namespace
}  // namespace felloe::cli
