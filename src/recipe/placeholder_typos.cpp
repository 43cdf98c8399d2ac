#include "recipe/placeholder_typos.hpp"

#include "base/system.hpp"
#include "recipe/node.hpp"

namespace felloe::recipe {
namespace {

// Placeholders that came after release 0.1.0 must not make it refuse a recipe that worked.
const Strings newer_placeholders{"accelerator-tag"};

// Words that people guess, and what gives the value that they want.
const Variables guesses{{"cuda", "accelerator-tag"},  {"rocm", "accelerator-tag"},
                        {"gpu", "accelerator-tag"},   {"cu", "accelerator-tag"},
                        {"accel", "accelerator-tag"}, {"py", "python"},
                        {"pyver", "python"}};

}  // namespace

std::optional<std::string> misspelled_placeholder(const std::string& word, const Strings& known) {
  // These words are close to placeholders, but more likely the variables of a script.
  if (has({"wheels", "outputs", "sources", "package", "extra"}, word)) return std::nullopt;
  const auto meant = misspelled_name(word, known);
  return meant && !has(newer_placeholders, *meant) ? meant : std::nullopt;
}

std::optional<std::string> similar_placeholder(const std::string& word, const Strings& known) {
  if (has(known, word)) return std::nullopt;
  if (const auto parts = split_once(word, ":")) {
    const std::string kind(parts->first);
    const Strings kinds{"env", "version", "series"};
    const auto meant = has(kinds, to_lower(kind)) ? to_lower(kind) : misspelled_name(kind, kinds);
    if (!meant || *meant == kind) return std::nullopt;
    return *meant + ":" + std::string(parts->second);
  }

  const std::string plain = replace_all(to_lower(word), "_", "-");
  if (has(known, plain)) return plain;
  if (auto near = misspelled_name(plain, newer_placeholders)) return near;
  const Strings parts = split(plain, "-");
  const bool names_variant =
      parts.size() == 1 || has({"tag", "version", "ver", "name"}, parts.back());
  if (!names_variant || parts.size() > 2) return std::nullopt;
  if (guesses.contains(parts[0])) return guesses.at(parts[0]);
  if (parts.size() == 1) return std::nullopt;
  if (parts[0] == "accelerator") return "accelerator-tag";
  if (has({"python", "platform"}, parts[0])) return parts[0];
  if (parts[1] == "version") return has(known, parts[0]) ? parts[0] : "version:" + parts[0];
  return std::nullopt;
}

}  // namespace felloe::recipe
