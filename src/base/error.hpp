// The one exception type. It is caught in `main` and at job boundaries; findings are values.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "base/format.hpp"

namespace felloe {

enum class ExitCode {
  success = 0,
  failure = 1,        // a build, test or check failed, or an input is bad
  usage = 2,          // the command line or the recipe is wrong
  interrupted = 130,  // Ctrl-C, or another request to stop
};

// The message names the object and the cause; further lines, indented by two, give details.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, std::string hint = {},
                 ExitCode code = ExitCode::failure)
      : std::runtime_error(message), hint_(std::move(hint)), code_(code) {}

  const std::string& hint() const { return hint_; }
  ExitCode code() const { return code_; }

  // The same error, as "OBJECT: message".
  Error within(std::string_view object) const;

 private:
  std::string hint_;
  ExitCode code_;
};

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Error(fmt::format(message, std::forward<Args>(args)...));
}

// Throws "cannot ACTION PATH: " followed by the text of errno.
[[noreturn]] void fail_with_errno(std::string_view action, const fs::path& path);

// Runs `work`, and puts `object` in front of the message of any Error that it throws.
template <typename Work>
auto within(std::string_view object, Work&& work) {
  try {
    return std::forward<Work>(work)();
  } catch (const Error& error) {
    throw error.within(object);
  }
}

// Empty for an exception that is not an Error.
std::string hint_of(const std::exception& error);

// "error: ..." and, where there is one, "hint: ...", each ending in a newline.
std::string describe(const std::exception& error);

}  // namespace felloe
