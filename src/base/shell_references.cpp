// The script is copied from its start, with one function for each construct that changes the rules
// of quoting. Two constructs have no spelling for a reference, and are rewritten: a here-document
// with a quoted delimiter becomes one without, and the command in backticks is escaped anew.
#include "base/shell_references.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "base/error.hpp"

namespace felloe {
namespace {

using References = std::span<const ShellReference>;

constexpr std::string_view word_ends = " \t\n;&|()<>";
// Recipes come from files, and each level of nesting takes some of the stack.
constexpr int most_levels = 200;

enum class Place { command, parameter, double_quotes, document, single_quotes, c_quotes, sum };

bool is_one_of(char c, std::string_view characters) {
  return characters.find(c) != std::string_view::npos;
}

bool has_mark(std::string_view text) {
  return is_one_of(reference_mark, text);
}

std::string with_backslashes(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : text) {
    if (is_one_of(c, special)) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

[[noreturn]] void refuse(const ShellReference& reference, std::string_view place) {
  throw Error(fmt::format("the value of {{{}}} cannot stay text in {}", reference.name, place),
              "take the placeholder out of there", ExitCode::usage);
}

std::string spelling(const ShellReference& reference, Place place) {
  if (place == Place::command && !reference.as_command.empty()) return reference.as_command;
  if (reference.variables.empty()) return reference.text;
  Strings words;
  for (const std::string& variable : reference.variables) words.push_back("${" + variable + "}");
  switch (place) {
    case Place::command:
    case Place::parameter:
      return '"' + join(words, "\" \"") + '"';
    case Place::single_quotes:
      return "'\"" + join(words, " ") + "\"'";
    case Place::c_quotes:
      return "'\"" + join(words, " ") + "\"$'";
    case Place::sum:
      // Arithmetic is the one place where bash evaluates what a variable holds.
      if (!reference.is_users) refuse(reference, "arithmetic");
      break;
    case Place::double_quotes:
    case Place::document:
      break;
  }
  return join(words, " ");
}

struct HereDocument {
  std::string delimiter;
  bool is_quoted = false;
  bool strips_tabs = false;
  std::size_t word_start = 0;  // where the delimiter is spelled in the copy
  std::size_t word_end = 0;
};

class Copier {
 public:
  // It takes references from the front of `references`.
  Copier(std::string_view text, References& references, int level)
      : rest_(text), references_(references), level_(level) {}

  std::string as_script() {
    while (!rest_.empty()) copy_commands();
    return copy_;
  }

  std::string as_document() {
    while (!rest_.empty()) copy_part(Place::document);
    return copy_;
  }

 private:
  void copy(std::size_t count = 1) {
    copy_ += rest_.substr(0, count);
    skip(count);
  }

  void skip(std::size_t count) { rest_.remove_prefix(std::min(count, rest_.size())); }

  bool copy_if(std::string_view start) {
    const bool found = rest_.starts_with(start);
    if (found) copy(start.size());
    return found;
  }

  bool at_mark(std::size_t offset = 0) const {
    return offset < rest_.size() && rest_[offset] == reference_mark;
  }

  void copy_character(Place place) {
    if (!at_mark()) return copy();
    copy_ += spelling(references_.front(), place);
    references_ = references_.subspan(1);
    skip(1);
  }

  // A backslash before a placeholder must not escape the start of the reference.
  void copy_escape(Place place) {
    if (!at_mark(1)) return copy(2);
    skip(1);
    if (place != Place::command && place != Place::parameter) copy_ += "\\\\";
  }

  // One character, or one whole expansion.
  void copy_part(Place place) {
    if (++level_ > most_levels)
      throw Error("a command is nested too deeply", "put it into a script", ExitCode::usage);
    if (rest_.starts_with('\\')) {
      copy_escape(place);
    } else if (rest_.starts_with('`')) {
      copy_backticks(place);
    } else if (rest_.starts_with("$$")) {
      copy(2);
    } else if (copy_if("$(")) {
      copy_parentheses();
    } else if (copy_if("${")) {
      copy_parameter(place);
    } else {
      copy_character(place);
    }
    --level_;
  }

  // The same where quotes may open.
  void copy_word_part(Place place) {
    if (copy_if("$'")) {
      while (!rest_.empty() && !copy_if("'")) {
        if (rest_.starts_with('\\')) {
          copy_escape(Place::c_quotes);
        } else {
          copy_character(Place::c_quotes);
        }
      }
    } else if (copy_if("'")) {
      while (!rest_.empty() && !copy_if("'")) copy_character(Place::single_quotes);
    } else if (copy_if("\"")) {
      while (!rest_.empty() && !copy_if("\"")) copy_part(Place::double_quotes);
    } else {
      copy_part(place);
    }
  }

  // Inside double quotes an apostrophe opens nothing, except in the pattern of ${NAME#PATTERN}.
  void copy_parameter(Place around) {
    const std::size_t operation = rest_.find_first_of("#%/-=?+}");
    const bool has_pattern = operation < rest_.size() && is_one_of(rest_[operation], "#%/");
    const bool is_quoted = around != Place::command && around != Place::parameter && !has_pattern;
    while (!rest_.empty() && !copy_if("}")) {
      if (is_quoted && !rest_.starts_with('"')) {
        copy_part(around);
      } else {
        copy_word_part(Place::parameter);
      }
    }
  }

  // Whether the parenthesis that comes next is closed directly before another.
  bool at_sum() const {
    if (!rest_.starts_with('(')) return false;
    int open = 0;
    for (std::size_t at = 0; at < rest_.size(); ++at) {
      if (rest_[at] == '(') ++open;
      if (rest_[at] == ')' && --open == 0) return rest_.substr(at).starts_with("))");
    }
    return false;
  }

  void copy_sum() {
    int open = 0;
    do {
      if (rest_.starts_with('(')) ++open;
      if (rest_.starts_with(')')) --open;
      copy_part(Place::sum);
    } while (open > 0 && !rest_.empty());
  }

  void copy_parentheses() {
    if (at_sum()) copy_sum();
    copy_commands();
  }

  // Up to the parenthesis that closes them. One that ends a pattern of `case` closes nothing.
  void copy_commands() {
    std::vector<HereDocument> documents;
    Strings open;  // each "(" and "case"
    bool starts_command = true;
    while (!rest_.empty()) {
      if (copy_if("<<<") || copy_if("\\\n") || copy_if(" ") || copy_if("\t")) continue;
      if (copy_if("<<")) {
        documents.push_back(copy_delimiter());
      } else if (rest_.starts_with('#')) {
        while (!rest_.empty() && !rest_.starts_with('\n')) copy_character(Place::document);
      } else if (is_one_of(rest_[0], word_ends)) {
        const char c = rest_[0];
        copy();
        starts_command = c != '<' && c != '>';
        if (c == '\n') copy_documents(std::exchange(documents, {}));
        if (c == '(') open.emplace_back("(");
        if (c == '(' && at_sum()) copy_sum();
        if (c == ')' && open.empty()) return;
        if (c == ')' && open.back() == "(") open.pop_back();
      } else {
        const std::string_view word = rest_.substr(0, rest_.find_first_of(word_ends));
        if (starts_command && word == "case") open.emplace_back("case");
        if (starts_command && word == "esac" && !open.empty()) open.pop_back();
        starts_command =
            starts_command &&
            has({"if", "then", "elif", "else", "while", "until", "do", "{", "!"}, word);
        while (!rest_.empty() && !is_one_of(rest_[0], word_ends)) copy_word_part(Place::command);
      }
    }
  }

  void copy_backticks(Place place) {
    const std::string_view escapable = place == Place::double_quotes ? "\\`$\"" : "\\`$";
    std::string command;
    std::size_t end = 1;
    for (; end < rest_.size() && rest_[end] != '`'; ++end) {
      if (rest_[end] == '\\' && end + 1 < rest_.size() && is_one_of(rest_[end + 1], escapable))
        ++end;
      command += rest_[end];
    }
    if (!has_mark(command)) return copy(end + 1);
    copy_ += '`' + with_backslashes(Copier(command, references_, level_).as_script(), escapable);
    skip(end);
    copy();
  }

  HereDocument copy_delimiter() {
    HereDocument document{.strips_tabs = copy_if("-")};
    copy(rest_.find_first_not_of(" \t"));
    document.word_start = copy_.size();
    std::optional<char> quote;
    while (!rest_.empty() && (quote || !is_one_of(rest_[0], word_ends))) {
      if (at_mark() || (rest_[0] == '\\' && at_mark(1)))
        refuse(references_.front(), "the delimiter of a here-document");
      if (rest_[0] == quote) {
        quote.reset();
      } else if (!quote && is_one_of(rest_[0], "'\"")) {
        quote = rest_[0];
        document.is_quoted = true;
      } else {
        if (!quote && copy_if("\\")) document.is_quoted = true;
        document.delimiter += rest_.substr(0, 1);
      }
      copy();
    }
    document.word_end = copy_.size();
    return document;
  }

  // Moves to the line that ends the document, and returns what lies before it.
  std::string_view take_body(const HereDocument& document) {
    const std::string_view all = rest_;
    while (!rest_.empty()) {
      std::string_view line = rest_.substr(0, rest_.find('\n'));
      const std::size_t length = line.size();
      while (document.strips_tabs && line.starts_with('\t')) line.remove_prefix(1);
      if (line == document.delimiter) break;
      skip(length + 1);
    }
    return all.substr(0, all.size() - rest_.size());
  }

  void copy_documents(const std::vector<HereDocument>& documents) {
    constexpr std::string_view own_delimiter = "FELLOE_END";
    std::vector<HereDocument> unquoted;  // the last comes first, so that the offsets stay right
    for (const HereDocument& document : documents) {
      const std::string_view body = take_body(document);
      const std::size_t last_line = std::min(rest_.find('\n'), rest_.size());
      if (!has_mark(body)) {
        copy_ += body;
        copy(last_line);
      } else if (document.is_quoted) {
        copy_ += Copier(with_backslashes(body, "\\`$"), references_, level_).as_document();
        if (!rest_.empty()) copy_ += own_delimiter;
        skip(last_line);
        unquoted.insert(unquoted.begin(), document);
      } else {
        copy_ += Copier(body, references_, level_).as_document();
        copy(last_line);
      }
      copy();
    }
    for (const HereDocument& document : unquoted)
      copy_.replace(document.word_start, document.word_end - document.word_start, own_delimiter);
  }

  std::string_view rest_;
  References& references_;
  int level_;
  std::string copy_;
};

}  // namespace

std::string put_references(std::string_view script, const std::vector<ShellReference>& references) {
  if (static_cast<std::size_t>(std::ranges::count(script, reference_mark)) != references.size())
    throw Error("a command holds a NUL character", "", ExitCode::usage);
  References left = references;
  return Copier(script, left, 0).as_script();
}

}  // namespace felloe
