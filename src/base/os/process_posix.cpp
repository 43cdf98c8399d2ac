#include <fcntl.h>
#include <poll.h>

#include <array>
#include <csignal>

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/os/descriptor_posix.hpp"
#include "base/os/spawn_posix.hpp"
#include "base/process.hpp"

namespace felloe {
namespace {

struct Stream {
  explicit Stream(const OutputSink& target) : sink(target) {
    if (!sink) return;
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_with_errno("make", "a pipe");
    read_end = Descriptor(ends[0]);
    write_end = Descriptor(ends[1]);
  }

  void pump() {
    std::array<char, 1 << 16> buffer;
    const ssize_t count = read(read_end.get(), buffer.data(), buffer.size());
    if (count > 0) sink({buffer.data(), static_cast<std::size_t>(count)});
    if (count == 0) read_end = Descriptor();
  }

  const OutputSink& sink;
  Descriptor read_end;
  Descriptor write_end;
};

// Whether there was anything to read within the time.
bool pump(Stream& out, Stream& err, int milliseconds) {
  std::array<pollfd, 2> polled{{{out.read_end.get(), POLLIN, 0}, {err.read_end.get(), POLLIN, 0}}};
  if (poll(polled.data(), polled.size(), milliseconds) <= 0) return false;
  if (polled[0].revents != 0) out.pump();
  if (polled[1].revents != 0) err.pump();
  return true;
}

}  // namespace

Exit run_process(const Command& command, const OutputSink& out, const OutputSink& err) {
  check_interrupt();
  Stream output(out);
  Stream errors(err);
  const int out_number = output.write_end.get();
  const pid_t process =
      spawn(command, {.out = out_number, .err = err ? errors.write_end.get() : out_number});
  output.write_end = Descriptor();
  errors.write_end = Descriptor();

  std::optional<Exit> exit;
  try {
    // Wait for the program to end, not for its pipes to close: a daemon that it started may keep
    // them open.
    for (int pause = 1; !exit; pause = std::min(pause + 1, 25)) {
      if (pump(output, errors, pause)) pause = 0;
      check_interrupt();
      exit = reap(process, false);
    }
  } catch (...) {
    kill(process, SIGTERM);
    for (int tries = 0; tries < 100 && !exit; ++tries) {
      poll(nullptr, 0, 10);
      exit = reap(process, false);
    }
    if (!exit && kill(process, SIGKILL) == 0) reap(process, true);
    throw;
  }
  for (int reads = 0; reads < 64 && pump(output, errors, 0); ++reads) {
  }
  check_interrupt();
  return *exit;
}

}  // namespace felloe
