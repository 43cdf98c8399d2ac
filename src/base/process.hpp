// Running other programs. Arguments are a list, and no shell is involved.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/system.hpp"
#include "base/text.hpp"

namespace felloe {

struct Command {
  Strings arguments;                   // the first is looked up in the PATH of `variables`
  std::optional<Variables> variables;  // all of them; by default this process's
  fs::path folder;                     // by default the current one

  std::string display() const;  // as one would type it
};

struct Exit {
  int code = 0;
  int signal = 0;  // the one that ended the program, if any did

  bool ok() const { return code == 0 && signal == 0; }
  std::string describe() const;  // "exited with code 3"
};

using OutputSink = std::function<void(std::string_view)>;

// Runs to the end with no input. A stream with no sink goes where this process's goes; with only
// `out`, both go there. On an interrupt the program is ended and the interrupt is thrown.
Exit run_process(const Command& command, const OutputSink& out = {}, const OutputSink& err = {});

// All that a program printed, for one that may fail.
struct CapturedOutput {
  Exit exit;
  std::string out, err;
};
CapturedOutput run_captured(const Command& command);

// The standard output of a command that must succeed; otherwise throws with its messages.
std::string capture(const Command& command);

}  // namespace felloe
