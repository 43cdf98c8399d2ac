#include "missing/messages.hpp"

#include <algorithm>
#include <cctype>

namespace felloe::missing {
namespace {

// A message in which a name stands between two fixed parts. With no second part, it ends the line.
struct Wording {
  Kind kind;
  std::string_view before, after;
};

std::optional<std::string> name_in(std::string_view line, const Wording& wording) {
  const auto start = split_once(line, wording.before);
  if (!start) return std::nullopt;
  const std::string_view rest = start->second;
  const std::size_t end = wording.after.empty() ? rest.size() : rest.find(wording.after);
  if (end == std::string_view::npos) return std::nullopt;
  const std::string_view name = rest.substr(0, end);
  if (name.empty() || name.find_first_of(" \t:") != std::string_view::npos) return std::nullopt;
  return std::string(name);
}

void add_needs(std::string_view line, const std::vector<Wording>& wordings,
               std::vector<Need>& needs) {
  for (const Wording& wording : wordings) {
    if (const auto name = name_in(line, wording)) needs.push_back({wording.kind, *name});
  }
}

// CMake and Meson ask compilers for colours even where the output is a pipe.
Strings plain_lines(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with("\x1b[")) {
      at = std::min(text.find_first_not_of("0123456789;?", at + 2), text.size());
    } else {
      plain += text[at];
    }
  }
  return split_lines(plain);
}

std::string spaced_words(std::string_view text) {
  std::string letters = to_lower(text);
  std::ranges::replace_if(
      letters, [](unsigned char c) { return std::isalnum(c) == 0; }, ' ');
  return " " + join(split_words(letters), " ") + " ";
}

// CMake indents the text of an error, and folds it into lines of its own choice.
Strings cmake_errors(const Strings& lines) {
  Strings errors;
  bool is_inside_error = false;
  for (const std::string& line : lines) {
    if (line.starts_with("CMake Error")) {
      is_inside_error = true;
      errors.push_back(line);
    } else if (line.starts_with("-- ") || line.starts_with("CMake ") ||
               line.starts_with("Call Stack")) {
      is_inside_error = false;
    } else if (is_inside_error) {
      errors.back() += " " + join(split_words(line), " ");
    }
  }
  return errors;
}

// Meson and configure stop at their first error, though a backend may add its own words after it.
bool is_fatal_in_build_system(std::string_view line) {
  return line.starts_with("configure: error:") ||
         (contains(line, "meson.build:") && contains(line, "ERROR:"));
}

// "error: ...", and a Python exception such as "OSError: ...".
bool starts_error_report(std::string_view line) {
  const std::string first = to_lower(line.substr(0, line.find(' ')));
  return first.ends_with("error:") || first.ends_with("exception:");
}

// The last words of make or Ninja. The cause is in the lines before them.
bool is_stop_notice(std::string_view line) {
  return line.starts_with("ninja: build stopped") ||
         (contains(line.substr(0, line.find(' ')), "make") && contains(line, ": *** "));
}

// The lines from `first` on, as far as an error's own explanation may reach.
Strings paragraphs_from(const Strings& lines, std::size_t first) {
  constexpr std::size_t longest_explanation = 20;
  Strings report{lines[first]};
  for (std::size_t i = first + 1; i < lines.size() && i < first + longest_explanation; ++i) {
    if (lines[i].starts_with("Traceback") || lines[i].starts_with("checking ")) break;
    report.push_back(lines[i]);
  }
  return report;
}

// Empty where no line near the end starts one.
Strings last_error_report(const Strings& lines) {
  constexpr std::size_t searched_lines = 40;
  for (std::size_t count = 1; count <= std::min(lines.size(), searched_lines); ++count) {
    if (starts_error_report(lines[lines.size() - count]))
      return paragraphs_from(lines, lines.size() - count);
  }
  return {};
}

Strings reason_lines(const Strings& lines) {
  Strings reason = last_error_report(lines);
  if (!lines.empty()) reason.push_back(lines.back());
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (is_fatal_in_build_system(lines[i])) extend(reason, paragraphs_from(lines, i));
    if (i > 0 && is_stop_notice(lines[i])) extend(reason, {lines[i - 1], lines[i]});
  }
  // A shell exits with 127 where it finds no such program, and it has said earlier which.
  if (contains(spaced_words(join(reason, " ")), " 127 ")) {
    const auto complaint = std::find_if(lines.rbegin(), lines.rend(), [](const std::string& line) {
      return line.ends_with(": not found") || line.ends_with(": command not found") ||
             line.ends_with(": No such file or directory");
    });
    if (complaint != lines.rend()) reason.push_back(*complaint);
  }
  return reason;
}

// A compiler's arguments, such as -DNO_ZLIB, name many libraries that have no part in its failure.
std::string without_compiler_command(const std::string& line) {
  const bool has_output_option = contains(line, " -o ") || contains(line, "'-o'");
  return has_output_option ? "a command failed" : line;
}

// A compile that stopped make or Ninja was no check, wherever its source lay.
std::vector<Need> needs_before_stop_notice(const Strings& lines) {
  constexpr std::ptrdiff_t fatal_error_lines = 5;
  const auto notice = std::ranges::find_if(lines, is_stop_notice);
  if (notice == lines.end()) return {};
  const auto first = notice - std::min(notice - lines.begin(), fatal_error_lines);
  return needs_in_diagnostics(join(Strings(first, notice), "\n"));
}

// Meson tries a dependency's name on pkg-config, on CMake and on its own list of libraries.
Need meson_dependency(const std::string& name) {
  for (const Kind kind : {Kind::pkg_config, Kind::cmake, Kind::library}) {
    if (provider_of({kind, name}) != nullptr) return {kind, name};
  }
  return {Kind::pkg_config, name};
}

}  // namespace

std::vector<Need> needs_in_diagnostics(std::string_view diagnostics) {
  static const std::vector<Wording> wordings{
      {Kind::header, "fatal error: ", ": No such file"},     // GCC
      {Kind::header, "fatal error: '", "' file not found"},  // Clang
      {Kind::header, "\"Header '", "' could not be found"},  // Meson's check
      {Kind::header, "Cannot open included file '", "'"},    // gfortran
      {Kind::library, "cannot find -l", ": No such file"},   // GNU ld
      {Kind::library, "cannot find -l", ""},                 // gold, and an older ld
      {Kind::library, "unable to find library -l", ""},      // lld
      {Kind::library, "library not found for -l", ""},       // lld, for macOS
      {Kind::library, "framework not found for -framework ", ""},
      {Kind::library, "library not found: ", ""}};  // mold
  std::vector<Need> needs;
  for (const std::string& line : plain_lines(diagnostics)) {
    // GCC has the same words for a source file that does not exist, but names no line then.
    if (!line.starts_with("cc1")) add_needs(line, wordings, needs);
  }
  return needs;
}

std::vector<Need> needs_in_pkg_config_log(std::string_view log) {
  std::vector<Need> needs;
  for (const std::string& line : split_lines(log)) {
    const Strings words = split_words(line);
    if (words.size() == 2 && words[1] == "NOT-FOUND") needs.push_back({Kind::pkg_config, words[0]});
  }
  return needs;
}

FailureReason::FailureReason(std::string_view output) {
  static const std::vector<Wording> wordings{
      {Kind::cmake, "Could NOT find ", " ("},
      {Kind::cmake, "configuration file provided by \"", "\""},
      {Kind::pkg_config, "Package '", "', required by"}};
  static const Wording meson{Kind::pkg_config, "ERROR: Dependency \"", "\" not found"};

  const Strings lines = plain_lines(trim(output));
  Strings reason = cmake_errors(lines);
  is_from_cmake_ = !reason.empty();
  for (const std::string& line : reason_lines(lines))
    reason.push_back(without_compiler_command(line));
  words_ = spaced_words(join(reason, " "));
  stated_needs_ = needs_before_stop_notice(lines);
  for (const std::string& line : reason) {
    add_needs(line, wordings, stated_needs_);
    if (const auto name = name_in(line, meson)) stated_needs_.push_back(meson_dependency(*name));
  }
  // pkg-config's log is silent on a package that another one requires. The reason then names only
  // that other one, which is there.
  for (const std::string& line : lines) {
    const auto user = name_in(line, {Kind::pkg_config, "', required by '", "', not found"});
    if (user && mentions(*user)) add_needs(line, wordings, stated_needs_);
  }
}

bool FailureReason::mentions(std::string_view words) const {
  return contains(words_, spaced_words(words));
}

bool FailureReason::is_failed_command() const {
  static const Strings signs{"failed",   "exit", "make", "ninja", "compilation terminated",
                             "generated"};
  return std::ranges::any_of(signs, [&](const std::string& sign) { return mentions(sign); });
}

}  // namespace felloe::missing
