#include "recipe/shell_quoting.hpp"

#include <vector>

#include "base/error.hpp"
#include "base/os.hpp"

namespace felloe::recipe {
namespace {

class PosixQuoting final : public ShellQuoting {
 public:
  void advance(char c) override {
    const bool escaped = previous_ == '\\' && context() != Context::single_quotes;
    switch (context()) {
      case Context::comment:
        if (c == '\n') open_.pop_back();
        break;
      case Context::single_quotes:
        if (c == '\'') open_.pop_back();
        break;
      case Context::double_quotes:
        if (!escaped) advance_in_double_quotes(c);
        break;
      case Context::command:
        if (!escaped) advance_in_command(c);
        break;
    }
    previous_ = escaped ? 'x' : c;  // an escaped character means no more than a letter
  }

  bool is_inside_quotes() const override { return context() != Context::command; }

  std::string literal(const std::string& value, bool /*before_quote*/) const override {
    if (context() == Context::single_quotes) return replace_all(value, "'", "'\\''");
    if (context() == Context::comment) return replace_all(value, "\n", " ");
    if (context() == Context::command) return shell_quote(value);
    std::string escaped = value;
    for (const std::string special : {"\\", "\"", "$", "`"})
      escaped = replace_all(escaped, special, "\\" + special);
    return escaped;
  }

  std::string variable(const std::string& name) const override {
    std::string word = "${" + name + "}";
    if (context() == Context::double_quotes) return word;
    if (context() == Context::single_quotes) return "'\"" + word + "\"'";
    return '"' + word + '"';
  }

 private:
  // Inside `(` and `$(` there is a command again, in which quoting starts anew.
  enum class Context { command, single_quotes, double_quotes, comment };

  Context context() const { return open_.empty() ? Context::command : open_.back(); }

  void advance_in_double_quotes(char c) {
    if (c == '"') open_.pop_back();
    if (c == '(' && previous_ == '$') open_.push_back(Context::command);
  }

  void advance_in_command(char c) {
    if (c == '"') open_.push_back(Context::double_quotes);
    if (c == '\'') open_.push_back(Context::single_quotes);
    if (c == '(') open_.push_back(Context::command);
    if (c == ')' && !open_.empty()) open_.pop_back();
    if (c == '#' && contains(" \t\n", {&previous_, 1})) open_.push_back(Context::comment);
  }

  std::vector<Context> open_;
  char previous_ = '\n';
};

// cmd.exe has one kind of quote, with no escape inside it, and the end of a line closes it.
class CmdQuoting final : public ShellQuoting {
 public:
  void advance(char c) override {
    if (c == '"') quoted_ = !quoted_;
    if (c == '\n') quoted_ = false;
  }

  bool is_inside_quotes() const override { return quoted_; }

  std::string literal(const std::string& value, bool before_quote) const override {
    return quoted_ ? cmd_escape(value, before_quote) : native_quote(value);
  }

  std::string variable(const std::string& name) const override {
    return quoted_ ? "%" + name + "%" : "\"%" + name + "%\"";
  }

 private:
  bool quoted_ = false;
};

}  // namespace

std::unique_ptr<ShellQuoting> start_quoting(ShellDialect dialect) {
  switch (dialect) {
    case ShellDialect::posix:
      return std::make_unique<PosixQuoting>();
    case ShellDialect::cmd:
      return std::make_unique<CmdQuoting>();
  }
  fail("there is no such shell");
}

}  // namespace felloe::recipe
