// Ctrl-C and other requests to stop set a flag. Long work polls it and throws, so that destructors
// clean up.
#pragma once

namespace felloe {

void catch_interrupts();
// Safe in a signal handler.
void request_stop();
bool interrupted();
// Throws an Error with ExitCode::interrupted once a stop was asked for.
void check_interrupt();

}  // namespace felloe
