// A command of the program, as data. Only parser.cpp knows CLI11, which is slow to compile.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"

namespace felloe::cli {

struct Option {
  // "-w,--wheel-dir" for an option, or "WHEEL" for a positional argument.
  std::string names;
  // A bool is a flag. Strings takes one value each time it is given, or all remaining positionals.
  std::variant<bool*, std::string*, std::optional<std::string>*, std::optional<unsigned>*, Strings*>
      target;
  std::string value_name;  // "DIR"
  std::string help;
  bool required = false;
  std::string variable;  // an environment variable that gives the default
};

// What a command is for. The help lists commands under these headings, in this order.
enum class Task { build, inspect, change, release, set_up };

struct About {
  std::string name;  // "cache prune" is a command inside the group "cache"
  std::string summary;
  Task task = Task::set_up;
  std::string example;  // a whole command line
  Strings aliases;
  bool hidden = false;
};

class Subcommand {
 public:
  virtual ~Subcommand() = default;
  virtual About about() const = 0;
  // The targets are members of this object; they are filled in before run().
  virtual std::vector<Option> options() = 0;
  virtual ExitCode run() = 0;
};

std::vector<std::unique_ptr<Subcommand>>& subcommands();

// A command's file ends with `const Registered<ItsClass> registered;`.
template <typename T>
struct Registered {
  Registered() { subcommands().push_back(std::make_unique<T>()); }
};

// Whether -v was given, before or after the command's name.
bool verbose();

ExitCode parse_and_run(int argc, const char* const* argv);

}  // namespace felloe::cli
