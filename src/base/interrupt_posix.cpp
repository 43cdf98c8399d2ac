#include <atomic>
#include <csignal>

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/uninterrupted.hpp"

namespace felloe {
namespace {

std::atomic<bool> stop_requested{false};

extern "C" void request_stop(int /*signal*/) {
  stop_requested = true;
}

}  // namespace

void catch_interrupts() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (signal == SIGHUP && action.sa_handler == SIG_IGN) continue;  // under nohup
    action.sa_handler = request_stop;
    action.sa_flags = SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
}

bool interrupted() {
  return stop_requested;
}

void check_interrupt() {
  if (Uninterrupted::active()) return;
  if (stop_requested) throw Error("interrupted", {}, ExitCode::interrupted);
}

}  // namespace felloe
