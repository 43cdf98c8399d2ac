// Secrets that are known by their first characters: tokens, private keys and given values.
#include <algorithm>
#include <map>

#include "base/data_file.hpp"
#include "base/encoding.hpp"
#include "scan/characters.hpp"
#include "scan/patterns.hpp"
#include "scan/plausibility.hpp"

namespace felloe::scan {
namespace {

using Alphabet = bool (*)(char);

Alphabet alphabet_named(const std::string& name) {
  static const std::map<std::string, Alphabet> all{
      {"upper", [](char c) { return is_upper(c) || is_digit(c); }},
      {"alnum", is_alnum},
      {"word", is_word},
      {"url", [](char c) { return is_word(c) || c == '-'; }},
      {"dotted", [](char c) { return is_word(c) || c == '-' || c == '.'; }},
      {"base64", is_base64},
      {"hex", is_hex},
  };
  return all.at(name);
}

// Whether `text` ends in a word. The n of an escaped "\n" does not count as one.
bool ends_in_word(std::string_view text) {
  const std::string_view word = trailing(text, is_alnum);
  return word.size() > 1 || (word.size() == 1 && !text.substr(0, text.size() - 1).ends_with('\\'));
}

// Inside a long run of base64, "+" and "/" are data, so they do not separate a token from its
// neighbours.
bool inside_base64(const Surroundings& at, std::string_view rest) {
  const auto fits = [](char c) { return is_base64(c) && c != '='; };
  const std::string_view run = trailing(last(at.before, 64), fits);
  const std::string_view more = leading(rest.substr(0, 64), fits);
  return run.size() + more.size() >= 24 && !looks_like_words(std::string(run) + std::string(more));
}

struct Token {
  std::string rule;
  Alphabet alphabet = nullptr;
  std::size_t least = 0;
  std::size_t most = 0;
  bool isolated = false;
  std::string what;

  std::optional<Match> operator()(const Surroundings& at) const {
    const std::string_view body = leading(at.after.substr(0, most), alphabet);
    if (body.size() < least) return std::nullopt;
    const std::string_view rest = at.after.substr(body.size());
    const bool touched = ends_in_word(last(at.before, 3)) || (!rest.empty() && is_alnum(rest[0]));
    if (isolated && (touched || inside_base64(at, rest))) return std::nullopt;
    const bool has_digit = std::ranges::any_of(body, is_digit);
    const bool has_lower = std::ranges::any_of(body, is_lower);
    if (touched && !has_digit && !has_lower) return std::nullopt;
    if ((touched || isolated) && !has_digit && looks_like_words(body)) return std::nullopt;

    Match match{{at.literal.data(), at.literal.size() + body.size()}, rule, what};
    // The key of Azure's storage emulator is the same for everyone.
    if (looks_made_up(body) || body.starts_with("Eby8vdM02xNOcqFlqUwJ")) {
      if (touched) return std::nullopt;
      match.level = Level::note;
      match.what += " that looks made up";
    } else if (touched && body.find("AAAA") != std::string_view::npos) {
      return std::nullopt;  // zeros in base64
    }
    return match;
  }
};

std::string_view up_to_the_end_line(std::string_view pem) {
  return leading(pem.substr(0, pem.find("----")), [](char c) { return c != '\0'; });
}

// Libraries that parse keys contain the BEGIN line too, so it counts only if a body follows. Line
// ends may be escaped or quoted, and headers such as Proc-Type may come first.
std::optional<Match> read_pem(const Surroundings& at) {
  std::string_view text = at.after.substr(0, 600);
  if (text.starts_with(" BLOCK")) text.remove_prefix(6);
  const std::string_view label =
      trailing(at.before, [](char c) { return is_upper(c) || is_digit(c) || c == ' '; });
  if (!contains(label, "BEGIN ") || !trim(text).starts_with("----")) return std::nullopt;
  text.remove_prefix(leading(text, [](char c) { return c == '-' || c == ' '; }).size());
  text = up_to_the_end_line(text);
  for (bool first = true; !text.empty(); first = false) {
    const std::string_view run = leading(text, is_base64);
    const bool known_start = run.starts_with("M") || run.starts_with("b3BlbnNz");
    if (run.size() >= 40 && (known_start || !first) && !looks_like_words(run) &&
        !looks_made_up(run)) {
      // The first line of many keys is the same, so the secret is all of the body.
      const std::string_view rest = at.after.substr(run.data() - at.after.data());
      const std::string_view body = up_to_the_end_line(rest);
      return Match{body, "FE2001", "a private key", Level::error, true};
    }
    text.remove_prefix(std::max<std::size_t>(run.size(), 1));
  }
  return std::nullopt;
}

// As in a kubeconfig file.
std::optional<Match> read_encoded_pem(const Surroundings& at) {
  const std::string_view encoded{at.literal.data(),
                                 at.literal.size() + leading(at.after, is_base64).size()};
  const std::string decoded = base64_decoded(encoded);
  const auto halves = split_once(decoded, "PRIVATE KEY");
  if (!halves || !read_pem({halves->first, {}, halves->second})) return std::nullopt;
  return Match{encoded, "FE2001", "a private key in base64", Level::error, true};
}

std::optional<Match> read_putty(const Surroundings& at) {
  const std::string_view count = leading(at.after, is_digit);
  const std::string_view body = leading(trim(at.after.substr(count.size())), is_base64);
  if (count.empty() || body.size() < 40) return std::nullopt;
  return Match{body, "FE2001", "a PuTTY private key", Level::error, true};
}

// The base64 digits that depend only on `value`, when `shift` other bytes come before it.
std::string base64_core(const std::string& value, std::size_t shift) {
  const std::string padded = std::string(shift, ' ') + value;
  const std::size_t first = (8 * shift + 5) / 6;
  return to_base64(ByteView(padded)).substr(first, 8 * padded.size() / 6 - first);
}

}  // namespace

std::vector<Pattern> token_patterns() {
  static const Json file = read_data_file("scan_tokens.toml");
  std::vector<Pattern> patterns;
  for (const auto& [rule, entries] : file.items()) {
    for (const Json& entry : entries) {
      const auto length = entry.at("length").get<std::vector<unsigned>>();
      const Token token{.rule = rule,
                        .alphabet = alphabet_named(entry.at("alphabet").text()),
                        .least = length.at(0),
                        .most = length.at(1),
                        .isolated = entry.value("isolated", false),
                        .what = entry.at("what").text()};
      patterns.push_back({.literal = entry.at("prefix").text(), .read = token});
    }
  }
  return patterns;
}

std::vector<Pattern> key_patterns() {
  return {{"PRIVATE KEY", false, read_pem},
          {"LS0tLS1CRUdJTi", false, read_encoded_pem},
          {"Private-Lines: ", false, read_putty}};
}

std::vector<Pattern> value_patterns(const Variables& secrets) {
  constexpr std::size_t short_value = 8;  // occurs by chance, unless it is a whole word
  std::vector<Pattern> patterns;
  for (const auto& [name, whole] : secrets) {
    const std::string value(trim(whole));
    if (value.size() < shortest_value) continue;
    Strings forms{value, percent_encoded(value)};
    std::string quoted = replace_all(replace_all(value, "\\", "\\\\"), "\"", "\\\"");
    forms.push_back(replace_all(replace_all(quoted, "\n", "\\n"), "\r", "\\r"));
    for (std::size_t shift = 0; shift < 3 && value.size() >= short_value; ++shift) {
      forms.push_back(base64_core(value, shift));
    }
    const auto read = [what =
                           "the value of " + name](const Surroundings& at) -> std::optional<Match> {
      const bool touched = (!at.before.empty() && is_alnum(at.before.back())) ||
                           (!at.after.empty() && is_alnum(at.after[0]));
      if (at.literal.size() < short_value && touched) return std::nullopt;
      return Match{.secret = at.literal, .rule = secret_value_rule, .what = what, .named = true};
    };
    for (const std::string& form : forms)
      patterns.push_back({form.substr(0, pattern_reach), false, read});
  }
  return patterns;
}

}  // namespace felloe::scan
