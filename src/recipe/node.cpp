#include "recipe/node.hpp"

namespace felloe::recipe {

std::string_view Node::kind_name() const {
  switch (kind) {
    case Kind::text:
      return "text";
    case Kind::number:
      return "a number";
    case Kind::boolean:
      return "a boolean";
    case Kind::list:
      return "a list";
    case Kind::table:
      break;
  }
  return "a table";
}

std::vector<Node> Node::as_list() const {
  if (kind == Kind::list) return items;
  return {*this};
}

const Node* Node::find(std::string_view path) const {
  const auto parts = split_once(path, ".");
  for (const Node& item : items) {
    if (item.key == (parts ? parts->first : path)) return parts ? item.find(parts->second) : &item;
  }
  return nullptr;
}

std::string Node::text_at(std::string_view path) const {
  const Node* found = find(path);
  return found != nullptr ? found->text : "";
}

void Node::refuse(const std::string& message, const std::string& hint) const {
  throw Error(fmt::format("{}: {}", origin, message), hint, ExitCode::usage);
}

std::optional<std::string> misspelled_name(std::string_view word, const Strings& names) {
  const auto near = word.size() > 4 ? closest(word, names) : std::nullopt;
  if (!near || *near == word) return std::nullopt;
  std::string missing = *near;
  std::size_t extra = 0;
  for (const char letter : word) {
    const std::size_t at = missing.find(letter);
    if (at == std::string::npos) {
      ++extra;
    } else {
      missing.erase(at, 1);
    }
  }
  return extra <= 1 && missing.size() <= 1 ? near : std::nullopt;
}

std::string suggest(std::string_view word, const Strings& choices) {
  if (const auto meant = closest(word, choices)) return fmt::format("did you mean {}?", *meant);
  return choices.empty() || choices.size() > 24 ? "" : "the choices are " + join(choices, ", ");
}

}  // namespace felloe::recipe
