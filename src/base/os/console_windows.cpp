#include <algorithm>
#include <thread>

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/os/api_windows.hpp"

namespace felloe {
namespace {

BOOL WINAPI on_stop(DWORD /*event*/) {
  request_stop();
  return TRUE;
}

// A console takes characters, whatever its code page; anything else gets UTF-8, unchanged.
bool write_to(DWORD stream, std::string_view text) {
  const HANDLE handle = GetStdHandle(stream);
  DWORD count = 0;
  if (GetConsoleMode(handle, &count) != 0) {
    const std::wstring wide = widen(text);
    return WriteConsoleW(handle, wide.data(), wide.size(), &count, nullptr) != 0;
  }
  for (; !text.empty(); text.remove_prefix(count)) {
    if (WriteFile(handle, text.data(), std::min<std::size_t>(text.size(), 1 << 20), &count,
                  nullptr) == 0)
      return false;
  }
  return true;
}

}  // namespace

void print(std::string_view data) {
  if (!write_to(STD_OUTPUT_HANDLE, data)) fail_with_last_error("write to", "standard output");
}

void say(std::string_view text) {
  write_to(STD_ERROR_HANDLE, text);
}

void warn(std::string_view message) {
  say(fmt::format("warning: {}\n", message));
}

unsigned terminal_width() {
  const HANDLE handle = GetStdHandle(STD_ERROR_HANDLE);
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  DWORD mode = 0;
  const bool able = GetConsoleMode(handle, &mode) != 0 &&
                    SetConsoleMode(handle, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0 &&
                    GetConsoleScreenBufferInfo(handle, &screen) != 0;
  return able ? screen.srWindow.Right - screen.srWindow.Left + 1 : 0;
}

void catch_interrupts() {
  // A missing DLL or a crash must fail a child, and not leave it waiting at a dialog.
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
  SetConsoleCtrlHandler(on_stop, TRUE);
  const HANDLE event =
      CreateEventW(nullptr, TRUE, FALSE, stop_event_name(GetCurrentProcessId()).c_str());
  std::thread([event] {
    if (WaitForSingleObject(event, INFINITE) == WAIT_OBJECT_0) request_stop();
  }).detach();
}

}  // namespace felloe
