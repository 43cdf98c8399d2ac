// The Windows API, for the *_windows.cpp files alone.
#pragma once

#include <windows.h>

#include <utility>

#include "base/process.hpp"

namespace felloe {

std::wstring widen(std::string_view text);
std::string narrow(std::wstring_view text);
// With the prefix that lifts the limit of 260 characters, where that is needed.
std::wstring long_path(const fs::path& path);

// Throws "cannot ACTION PATH: " followed by the text of the last error.
[[noreturn]] void fail_with_last_error(std::string_view action, const fs::path& path);

class Handle {
 public:
  explicit Handle(HANDLE handle = nullptr)
      : handle_(handle == INVALID_HANDLE_VALUE ? nullptr : handle) {}
  Handle(Handle&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Handle() {
    if (handle_ != nullptr) CloseHandle(handle_);
  }

  HANDLE get() const { return handle_; }
  explicit operator bool() const { return handle_ != nullptr; }
  // A handle has 32 bits that count, so the headers' fields for descriptors hold one.
  int release() { return HandleToLong(std::exchange(handle_, nullptr)); }
  static HANDLE of(int number) { return LongToHandle(number); }

 private:
  HANDLE handle_;
};

// Others may read, write, rename and remove it meanwhile, as on POSIX.
Handle open_file(const fs::path& path, DWORD access, DWORD disposition, DWORD flags = 0);
bool write_all(HANDLE file, std::uint64_t offset, std::string_view bytes);

struct Streams {
  HANDLE in = nullptr;   // null: no input
  HANDLE out = nullptr;  // null: this process's
  HANDLE err = nullptr;
};

// The process is in `job` from its first instruction, if one is given.
Handle spawn(const Command& command, const Streams& streams, HANDLE job = nullptr, DWORD flags = 0);
std::optional<Exit> reap(HANDLE process, DWORD milliseconds);
// A job whose processes end once no handle to it is left.
Handle make_job();
// Setting it interrupts that felloe process.
std::wstring stop_event_name(DWORD process);

}  // namespace felloe
