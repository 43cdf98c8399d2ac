// How a value must be written so that a shell takes it as plain text. That depends on the quotes
// that are open where it is put, so the command is read from its start.
#pragma once

#include <memory>
#include <string>

namespace felloe::recipe {

enum class ShellDialect { posix, cmd };

class ShellQuoting {
 public:
  virtual ~ShellQuoting() = default;

  // Moves past one character of the command.
  virtual void advance(char c) = 0;
  virtual bool is_inside_quotes() const = 0;

  // The text that stands for `value` here. `before_quote` says that a double quote comes next.
  virtual std::string literal(const std::string& value, bool before_quote) const = 0;
  // The text that makes the shell put in the value of one of its variables here.
  virtual std::string variable(const std::string& name) const = 0;
};

std::unique_ptr<ShellQuoting> start_quoting(ShellDialect dialect);

}  // namespace felloe::recipe
