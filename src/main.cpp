#include "base/console.hpp"
#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "cli/command.hpp"

int main(int argc, char** argv) {
  using namespace felloe;
  try {
    catch_interrupts();
    return static_cast<int>(cli::parse_and_run(argc, argv));
  } catch (const std::exception& error) {
    say(describe(error));
    const auto* own = dynamic_cast<const Error*>(&error);
    return static_cast<int>(own != nullptr ? own->code() : ExitCode::failure);
  }
}
