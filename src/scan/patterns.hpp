// The shapes of secrets. Each starts from a literal, which a fast search finds, and a small
// function then reads the text around it. Regular expressions would need that search in front of
// them all the same, and could not tell a password from a placeholder.
#pragma once

#include <functional>

#include "scan/scan.hpp"

namespace felloe::scan {

// How far a pattern may look to either side of its literal.
constexpr std::size_t pattern_reach = 4096;
constexpr std::size_t shortest_literal = 3;

struct Match {
  std::string_view secret;  // inside the text that was searched
  std::string_view rule;
  std::string what;  // "a GitHub token"
  Level level = Level::error;
  bool usual_in_tests = false;  // test suites make their own, as they do keys and passwords
  bool named = false;           // `what` tells it from every other secret
};

struct Surroundings {
  std::string_view before;
  std::string_view literal;
  std::string_view after;  // all three are consecutive
};

struct Pattern {
  std::string literal;
  bool any_case = false;  // the literal is then in lower case
  std::function<std::optional<Match>(const Surroundings&)> read;
};

// From data/scan_tokens.toml.
std::vector<Pattern> token_patterns();
// Each value as it is, percent-encoded and in base64.
std::vector<Pattern> value_patterns(const Variables& secrets);
constexpr std::size_t shortest_value = 4;

std::vector<Pattern> key_patterns();
std::vector<Pattern> password_patterns();

}  // namespace felloe::scan
