#include "base/console.hpp"
#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/os.hpp"
#include "cli/command.hpp"

int main(int argc, char** argv) {
  using namespace felloe;
  try {
    catch_interrupts();
    const Strings arguments = own_arguments(argc, argv);
    std::vector<const char*> pointers;
    for (const std::string& argument : arguments) pointers.push_back(argument.c_str());
    return static_cast<int>(cli::parse_and_run(static_cast<int>(pointers.size()), pointers.data()));
  } catch (const std::exception& error) {
    say(describe(error));
    const auto* own = dynamic_cast<const Error*>(&error);
    return static_cast<int>(own != nullptr ? own->code() : ExitCode::failure);
  }
}
