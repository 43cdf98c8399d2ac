#include "base/interrupt.hpp"

#include <atomic>

#include "base/error.hpp"
#include "base/uninterrupted.hpp"

namespace felloe {
namespace {

std::atomic<bool> stop_requested{false};

}  // namespace

void request_stop() {
  stop_requested = true;
}

bool interrupted() {
  return stop_requested;
}

void check_interrupt() {
  if (Uninterrupted::active()) return;
  if (stop_requested) throw Error("interrupted", {}, ExitCode::interrupted);
}

}  // namespace felloe
