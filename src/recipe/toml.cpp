// Reads a user's TOML into Nodes, which remember their line and how each number was typed.
#include <algorithm>

#include "base/toml_library.hpp"
#include "recipe/node.hpp"

namespace felloe::recipe {
namespace {

constexpr std::size_t largest_text = 1'000'000;
constexpr std::size_t deepest = 32;

// Where the string or comment that starts at `at` ends.
std::size_t skip_text(std::string_view text, std::size_t at) {
  const char quote = text[at];
  if (quote == '#') return std::min(text.find('\n', at), text.size());
  const std::string three(3, quote);
  const std::size_t width = text.substr(at).starts_with(three) ? 3 : 1;
  for (at += width; at < text.size(); at += quote == '"' && text[at] == '\\' ? 2 : 1) {
    if (text.compare(at, width, three, 0, width) != 0) continue;
    return width == 1 ? at + 1 : std::min(text.find_first_not_of(quote, at), text.size());
  }
  return text.size();
}

// toml++ builds and frees its tables by recursion, and has no bound on the parts of a dotted key.
void check_limits(std::string_view text, const std::string& name) {
  if (text.size() > largest_text)
    Node{.origin = name}.refuse(
        fmt::format("it passes the limit of {} bytes of TOML", largest_text));
  std::size_t brackets = 0;
  std::size_t parts = 1;
  for (std::size_t at = 0; at < text.size();) {
    const char c = text[at];
    if (c == '[' || c == '{') ++brackets;
    if ((c == ']' || c == '}') && brackets > 0) --brackets;
    parts = c == '=' || c == ',' || c == '\n' ? 1 : parts + (c == '.' ? 1 : 0);
    if (std::max(brackets, parts) > deepest) {
      const auto line = 1 + std::ranges::count(text.substr(0, at), '\n');
      Node{.origin = fmt::format("{}:{}", name, line)}.refuse(
          fmt::format("it passes the limit of {} levels of nested TOML", deepest));
    }
    at = c == '#' || c == '"' || c == '\'' ? skip_text(text, at) : at + 1;
  }
}

class Converter {
 public:
  Converter(std::string_view text, const std::string& name)
      : lines_(split(text, "\n")), name_(name) {}

  Node convert(const toml::node& from) {
    Node node{.origin = fmt::format("{}:{}", name_, std::max(from.source().begin.line, 1U))};
    if (const toml::table* table = from.as_table()) {
      std::vector<const toml::key*> keys;
      for (const auto& item : *table) keys.push_back(&item.first);
      std::sort(keys.begin(), keys.end(), [](const toml::key* a, const toml::key* b) {
        return a->source().begin < b->source().begin;
      });
      for (const toml::key* key : keys) {
        node.items.push_back(convert(*table->get(key->str())));
        node.items.back().key = key->str();
      }
    } else if (const toml::array* array = from.as_array()) {
      node.kind = Node::Kind::list;
      for (const toml::node& item : *array) node.items.push_back(convert(item));
    } else if (from.is_string()) {
      node.kind = Node::Kind::text;
      node.text = from.as_string()->get();
    } else {
      node.kind = from.is_boolean() ? Node::Kind::boolean : Node::Kind::number;
      node.text = as_typed(from.source().begin);
    }
    return node;
  }

 private:
  // Columns count characters, not bytes. The search goes on from the last, as a line may be long.
  std::string as_typed(const toml::source_position& start) {
    const std::string& line = lines_.at(start.line - 1);
    if (start.line != place_.line || start.column < place_.column) {
      place_ = {start.line, 1};
      at_ = 0;
    }
    while (at_ < line.size() && place_.column < start.column) {
      if ((static_cast<unsigned char>(line[++at_]) & 0xc0) != 0x80) ++place_.column;
    }
    return line.substr(at_, line.find_first_of(" \t\r,]}#", at_) - at_);
  }

  Strings lines_;
  const std::string& name_;
  toml::source_position place_{};
  std::size_t at_ = 0;  // of place_ in its line
};

}  // namespace

Node parse_toml(std::string_view text, const std::string& name) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw Error(name + ":1: the file is saved as UTF-16", "save it as UTF-8", ExitCode::usage);
  }
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  check_limits(text, name);
  try {
    return Converter(text, name).convert(toml::parse(text));
  } catch (const toml::parse_error& error) {
    throw Error(fmt::format("{}:{}: this is not valid TOML: {}", name, error.source().begin.line,
                            error.description()),
                "", ExitCode::usage);
  }
}

}  // namespace felloe::recipe
