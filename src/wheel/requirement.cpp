#include "wheel/requirement.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "binary/limit.hpp"
#include "wheel/name.hpp"
#include "wheel/version.hpp"

namespace felloe::wheel {
namespace {

constexpr std::string_view marker_variables =
    "extra implementation_name implementation_version os_name platform_machine "
    "platform_python_implementation platform_release platform_system platform_version "
    "python_full_version python_version sys_platform "
    // The spellings of PEP 345, which installers still take.
    "os.name platform.machine platform.python_implementation platform.version "
    "python_implementation sys.platform";

// Markers are checked without recursion, so this is the only bound on their brackets.
constexpr Limit length_limit{65'536, "bytes"};

bool is_quoted(std::string_view token) {
  return token.starts_with('"') || token.starts_with('\'');
}

Strings marker_tokens(std::string_view text) {
  constexpr std::string_view signs = "<>=!~";
  Strings tokens;
  while (!(text = trim(text)).empty()) {
    std::size_t length = 1;
    if (is_quoted(text)) {
      length = text.find(text[0], 1) + 1;
      if (length == 0) fail("a quotation mark in its marker is never closed");
    } else if (signs.find(text[0]) != std::string_view::npos) {
      length = text.find_first_not_of(signs);
    } else if (text[0] != '(' && text[0] != ')') {
      length = text.find_first_of(" \t()\"'<>=!~");
    }
    tokens.emplace_back(text.substr(0, length));
    text.remove_prefix(tokens.back().size());
  }
  return tokens;
}

// Comparisons joined by `and` and `or`, with balanced brackets around any run of them.
void check_marker(std::string_view marker) {
  static const Strings variables = split_words(marker_variables);
  static const Strings comparisons = split_words("< <= == != >= > ~= === in");
  const Strings tokens = marker_tokens(marker);
  std::size_t next = 0;
  const auto take_if = [&](bool fits) { return fits && ++next != 0; };
  const auto peek = [&] { return next < tokens.size() ? tokens[next] : std::string(); };
  const auto take = [&](std::string_view token) { return take_if(peek() == token); };
  const auto take_value = [&] {
    if (take_if(is_quoted(peek()) || has(variables, peek()))) return;
    fail("its marker has '{}' where a variable or quoted text belongs", peek());
  };
  std::size_t depth = 0;
  do {
    while (take("(")) ++depth;
    take_value();
    if (!(take("not") ? take("in") : take_if(has(comparisons, peek())))) {
      fail("its marker has '{}' where a comparison belongs", peek());
    }
    take_value();
    while (depth > 0 && take(")")) --depth;
  } while (take("and") || take("or"));
  if (next < tokens.size()) fail("its marker has a stray '{}'", peek());
  if (depth > 0) fail("a bracket in its marker is never closed");
}

using Known = std::map<std::string, std::string>;

std::optional<std::string> value_of(const std::string& token, const Known& known) {
  if (is_quoted(token)) return token.substr(1, token.size() - 2);
  const auto found = known.find(replace_all(token, ".", "_"));
  return found == known.end() ? std::nullopt : std::optional(found->second);
}

bool comparison_may_hold(const std::string& first, const std::string& comparison,
                         const std::string& second, const Known& known) {
  auto left = value_of(first, known);
  auto right = value_of(second, known);
  if (!left || !right) return true;
  if (first == "extra" || second == "extra") {
    left = normalize_name(*left);
    right = normalize_name(*right);
  }
  if (comparison == "==" || comparison == "===") return left == right;
  if (comparison == "!=") return left != right;
  if (comparison == "in") return contains(*right, *left);
  if (comparison == "not") return !contains(*right, *left);
  return true;
}

// The tokens have passed check_marker().
bool marker_may_hold(const Strings& tokens, const Known& known) {
  // `and` binds more tightly than `or`, so each pair of brackets holds alternatives.
  struct Group {
    bool earlier_holds = false;
    bool current_holds = true;

    bool holds() const { return earlier_holds || current_holds; }
  };
  std::vector<Group> open(1);
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at] == "(") {
      open.emplace_back();
    } else if (tokens[at] == ")") {
      const bool holds = open.back().holds();
      open.pop_back();
      open.back().current_holds &= holds;
    } else if (tokens[at] == "or") {
      open.back() = {.earlier_holds = open.back().holds()};
    } else if (tokens[at] != "and") {
      const std::size_t last = at + (tokens[at + 1] == "not" ? 3 : 2);
      open.back().current_holds &=
          comparison_may_hold(tokens[at], tokens[at + 1], tokens[last], known);
      at = last;
    }
  }
  return open.back().holds();
}

Strings take_extras(std::string_view& text) {
  if (!text.starts_with('[')) return {};
  const auto halves = split_once(text.substr(1), "]");
  if (!halves) fail("the bracket around its extras is never closed");
  Strings extras;
  for (const std::string& extra : split(trim(halves->first), ",")) {
    extras.emplace_back(trim(extra));
    if (!is_valid_name(extras.back())) fail("'{}' is not the name of an extra", extras.back());
  }
  text = trim(halves->second);
  return extras;
}

std::string take_specifier(std::string_view& text) {
  std::string_view clauses = trim(text.substr(0, text.find(';')));
  text.remove_prefix(std::min(text.find(';'), text.size()));
  if (clauses.starts_with('(') && clauses.ends_with(')')) {
    clauses = clauses.substr(1, clauses.size() - 2);
  }
  SpecifierSet::parse(clauses);
  Strings kept = split(join(split_words(clauses), ""), ",");
  std::erase(kept, "");
  return join(kept, ",");
}

Requirement parse_parts(std::string_view text) {
  Requirement parts;
  if (text.find_first_of("\r\n") != std::string_view::npos) fail("it must be a single line");
  parts.name = text.substr(0, text.find_first_of(" \t[(<>=!~;@"));
  if (!is_valid_name(parts.name)) fail("it does not start with the name of a distribution");
  text = trim(text.substr(parts.name.size()));
  parts.extras = take_extras(text);
  if (text.starts_with('@')) {
    text = trim(text.substr(1));
    parts.url = text.substr(0, text.find_first_of(" \t"));
    if (parts.url.empty()) fail("a URL must follow its @");
    text = trim(text.substr(parts.url.size()));
  } else {
    parts.specifier = take_specifier(text);
  }
  if (text.empty()) return parts;
  if (!text.starts_with(';')) fail("only a semicolon and a marker may follow its URL");
  parts.marker = trim(text.substr(1));
  check_marker(parts.marker);
  return parts;
}

}  // namespace

Requirement Requirement::parse(std::string_view text) {
  within(fmt::format("the requirement '{}...'", text.substr(0, 60)),
         [&] { length_limit.check(text.size()); });
  return within(fmt::format("the requirement '{}'", text), [&] { return parse_parts(trim(text)); });
}

std::optional<Requirement> Requirement::try_parse(std::string_view text) {
  try {
    return parse(text);
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool Requirement::may_apply(const Known& known) const {
  return marker_may_hold(marker_tokens(marker), known);
}

bool Requirement::allows(std::string_view version) const {
  const auto parsed = Version::try_parse(version);
  return !parsed || SpecifierSet::parse(specifier).contains(*parsed);
}

std::string Requirement::text() const {
  std::string out = name;
  if (!extras.empty()) out += '[' + join(extras, ",") + ']';
  out += url.empty() ? specifier : " @ " + url;
  if (!marker.empty()) out += (url.empty() ? "; " : " ; ") + marker;
  return out;
}

Strings Requirement::marker_extras() const {
  const Strings tokens = marker_tokens(marker);
  Strings found;
  for (std::size_t i = 1; i + 1 < tokens.size(); ++i) {
    if (tokens[i] != "==" || (tokens[i - 1] != "extra" && tokens[i + 1] != "extra")) continue;
    const std::string& value = tokens[i - 1] == "extra" ? tokens[i + 1] : tokens[i - 1];
    if (is_quoted(value)) found.push_back(normalize_name(value.substr(1, value.size() - 2)));
  }
  return found;
}

}  // namespace felloe::wheel
