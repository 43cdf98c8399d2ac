#include "base/shell_text.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/os.hpp"
#include "base/shell_references.hpp"

namespace felloe {
namespace {

constexpr std::string_view name_characters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

bool is_harmless(const std::string& word) {
  return shell_quote(word) == word;
}

// Letters that follow `$NAME` would become part of the name.
bool ends_with_variable(std::string_view script) {
  const std::size_t last = script.find_last_not_of(name_characters);
  return last != std::string_view::npos && script[last] == '$';
}

// Braces are kept apart from what follows, so that a later filling finds no placeholder in a value.
std::string assignment(const std::string& variable, const std::string& word) {
  return fmt::format("export {}={}; ", variable, replace_all(shell_quote(word), "{", "{''"));
}

std::string fill_posix(std::string_view script, const std::vector<ShellValue>& values) {
  Strings assignments;
  std::vector<ShellReference> references;
  std::string marked;
  std::size_t done = 0;
  for (const ShellValue& value : values) {
    marked += script.substr(done, value.at - done);
    done = value.at + value.length;
    ShellReference reference{.name = value.name, .as_command = value.as_command};
    const bool is_plain =
        std::ranges::all_of(value.words, is_harmless) && !ends_with_variable(marked);
    if (value.kind == ShellValue::Kind::variable) {
      reference.variables = {value.name};
      reference.is_users = true;
    } else if (is_plain || value.kind == ShellValue::Kind::shell_text) {
      reference.text = join(value.words, " ");
    } else {
      for (const std::string& word : value.words) {
        std::string variable =
            fmt::format("{}{}", value_variable_prefix, replace_all(value.name, "-", "__"));
        if (value.words.size() > 1) variable += std::to_string(reference.variables.size());
        if (!has(assignments, assignment(variable, word)))
          assignments.push_back(assignment(variable, word));
        reference.variables.push_back(variable);
      }
    }
    if (reference.variables.empty() && reference.as_command.empty()) {
      marked += reference.text;
    } else {
      marked += reference_mark;
      references.push_back(reference);
    }
  }
  marked += script.substr(done);
  return join(assignments, "") + (references.empty() ? marked : put_references(marked, references));
}

std::string cmd_text(const ShellValue& value, bool quoted, bool before_quote) {
  if (!quoted && !value.as_command.empty()) return value.as_command;
  if (value.kind == ShellValue::Kind::shell_text) return join(value.words, " ");
  if (value.kind == ShellValue::Kind::variable)
    return quoted ? "%" + value.name + "%" : "\"%" + value.name + "%\"";
  if (quoted) return cmd_escape(join(value.words, " "), before_quote);
  Strings words;
  for (const std::string& word : value.words) words.push_back(native_quote(word));
  return join(words, " ");
}

// cmd.exe reads what a variable holds as part of the command, so there a value is escaped in its
// place. It has one kind of quote, with no escape inside it, and the end of a line closes it.
std::string fill_cmd(std::string_view script, const std::vector<ShellValue>& values) {
  std::string filled;
  bool quoted = false;
  std::size_t done = 0;
  for (const ShellValue& value : values) {
    for (const char c : script.substr(done, value.at - done)) {
      if (c == '"') quoted = !quoted;
      if (c == '\n') quoted = false;
      filled += c;
    }
    done = value.at + value.length;
    filled += cmd_text(value, quoted, script.substr(done).starts_with('"'));
  }
  return filled + std::string(script.substr(done));
}

}  // namespace

std::string fill_script(ShellDialect dialect, std::string_view script,
                        const std::vector<ShellValue>& values) {
  switch (dialect) {
    case ShellDialect::posix:
      return fill_posix(script, values);
    case ShellDialect::cmd:
      return fill_cmd(script, values);
  }
  fail("there is no such shell");
}

}  // namespace felloe
