#include <csignal>
#include <initializer_list>

#include "base/interrupt.hpp"

namespace felloe {
namespace {

extern "C" void on_stop(int /*signal*/) {
  request_stop();
}

}  // namespace

void catch_interrupts() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (signal == SIGHUP && action.sa_handler == SIG_IGN) continue;  // under nohup
    action.sa_handler = on_stop;
    action.sa_flags = SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
}

}  // namespace felloe
