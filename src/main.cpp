#include "base/console.hpp"
#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/os.hpp"
#include "cli/command.hpp"
#include "environment/sandbox.hpp"
#include "environment/stand_ins.hpp"
#include "wrapper/preprocessor_cache.hpp"
#include "wrapper/run.hpp"
#include "wrapper/settings.hpp"

int main(int argc, char** argv) {
  using namespace felloe;
  try {
    const Strings arguments = own_arguments(argc, argv);
    // A build starts a wrapper for each of its files, so nothing is set up before this.
    if (arguments.size() > 1 && arguments[1] == wrapper::command_name)
      wrapper::run({arguments.begin() + 2, arguments.end()});
    if (arguments.size() > 1 && wrapper::is_in_front_of_preprocessor(arguments[0]))
      wrapper::preprocess_through_cache({arguments.begin() + 1, arguments.end()});
    // These two pass on other programs' arguments, which the parser must not touch.
    if (arguments.size() > 2 && arguments[1] == environment::confine_command)
      environment::become_confined({arguments.begin() + 2, arguments.end()});
    if (arguments.size() > 2 && arguments[1] == environment::stand_in_command) {
      environment::run_stand_in({arguments.begin() + 2, arguments.end()});
      return 0;
    }
    catch_interrupts();
    std::vector<const char*> pointers;
    for (const std::string& argument : arguments) pointers.push_back(argument.c_str());
    return static_cast<int>(cli::parse_and_run(static_cast<int>(pointers.size()), pointers.data()));
  } catch (const std::exception& error) {
    say(describe(error));
    const auto* own = dynamic_cast<const Error*>(&error);
    return static_cast<int>(own != nullptr ? own->code() : ExitCode::failure);
  }
}
