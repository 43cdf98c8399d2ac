#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>

#include "base/console.hpp"
#include "base/error.hpp"

namespace felloe {

void print(std::string_view data) {
  if (std::fwrite(data.data(), 1, data.size(), stdout) != data.size() || std::fflush(stdout) != 0) {
    fail_with_errno("write to", "standard output");
  }
}

void say(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void warn(std::string_view message) {
  say(fmt::format("warning: {}\n", message));
}

unsigned terminal_width() {
  if (isatty(STDERR_FILENO) == 0) return 0;
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace felloe
