#include "scan/plausibility.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "scan/characters.hpp"

namespace felloe::scan {
namespace {

// Examples in documentation are put together from these, longest first where one starts another.
constexpr std::string_view placeholder_words =
    "password passwort passwd passphrase passw0rd p@ssw0rd p@ssword p@ss pass pwd pw secret s3cret "
    "token apikey api key access auth oauth basic personal private credentials credential "
    "username user name login your you my the some any our top super very real here goes "
    "example sample dummy fake testing test demo dev placeholder redacted hidden masked removed "
    "changeme changeit default none null true false empty value string encoded url plain new old "
    "wrong bad invalid foo bar baz spam eggs abc def xyz tiger guest admin root postgres mysql "
    "database db proxy port host x";

// "{password}", "${PASSWORD}", "%s", "<password>", "***".
bool is_template(std::string_view text) {
  if (is_one_of(text[0], "$<[(*") || contains(text, "...") || contains(text, "**")) return true;
  if (text[0] == '%' && !is_percent_escape(text, 0)) return true;
  return text.find_first_of("{}<>[]\\|") != std::string_view::npos || contains(text, "%s") ||
         contains(text, "%(") || contains(text, "$(");
}

bool is_made_of_placeholders(std::string_view text) {
  static const Strings words = split_words(placeholder_words);
  const auto is_filler = [](char c) { return is_one_of(c, "-_.:!+/ "); };
  for (;;) {
    text.remove_prefix(leading(text, is_filler).size());
    const std::string_view digits = leading(text, is_digit);
    if (digits.size() == 1 || std::string_view("1234567890").starts_with(digits)) {
      text.remove_prefix(digits.size());
    }
    text.remove_prefix(leading(text, is_filler).size());
    if (text.empty()) return true;
    const auto word = std::ranges::find_if(words, [&](auto& w) { return text.starts_with(w); });
    if (word == words.end()) return false;
    text.remove_prefix(word->size());
  }
}

// Whether the text switches between lower case, upper case and digits. A capital that starts a
// lower-case word does not count.
bool changes_class(char before, char now) {
  if (is_lower(before)) return is_upper(now) || is_digit(now);
  if (is_upper(before)) return is_digit(now);
  return is_digit(before) && (is_lower(now) || is_upper(now));
}

}  // namespace

bool looks_made_up(std::string_view token) {
  const std::string lower = to_lower(token);
  for (const char* mark : {"example", "xxxxxx", "placeholder", "redacted", "your_", "your-"}) {
    if (contains(lower, mark)) return true;
  }
  return std::set<char>(token.begin(), token.end()).size() < 6;
}

// In words a letter is mostly followed by one of its own case, and digits are few.
bool looks_like_words(std::string_view text) {
  std::size_t changes = 0;
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (changes_class(text[i - 1], text[i])) ++changes;
  }
  const auto vowels =
      std::ranges::count_if(text, [](char c) { return is_one_of(c, "aeiouAEIOU"); });
  return changes * 5 <= text.size() && static_cast<std::size_t>(vowels) * 4 >= text.size();
}

Password judge_password(std::string_view text) {
  if (text.size() < 4 || is_template(text)) return Password::placeholder;
  const std::string plain = percent_decoded(text);
  const std::string lower = to_lower(plain);
  if (contains(lower, "example") || contains(lower, "xxxx") || is_made_of_placeholders(lower)) {
    return Password::placeholder;
  }
  const auto has_any = [&](bool (*fits)(char)) { return std::ranges::any_of(plain, fits); };
  // The name of a variable, such as DB_PASS.
  if (!has_any(is_lower) && contains(plain, "_")) return Password::placeholder;
  const bool letters = has_any(is_lower) || has_any(is_upper);
  const bool mixed = (letters && has_any(is_digit)) || (has_any(is_lower) && has_any(is_upper));
  return plain.size() >= (mixed ? 8 : 20) ? Password::strong : Password::weak;
}

}  // namespace felloe::scan
