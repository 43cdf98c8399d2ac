// Small operations on text. Letter case and white space are ASCII's, whatever the locale.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace felloe {

using Strings = std::vector<std::string>;

// Whether `text` has the substring `part`.
bool contains(std::string_view text, std::string_view part);
// Whether `list` has an element equal to `item`.
bool has(const Strings& list, std::string_view item);
void extend(Strings& list, const Strings& more);

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

// Keeps empty fields; empty text has none.
Strings split(std::string_view text, std::string_view separator);
Strings split_words(std::string_view text);
// Splits each of `texts` at white space and at each of `separators`, and gives all the words.
Strings split_lists(const Strings& texts, std::string_view separators = ",");
// Takes LF and CRLF; a last line needs no ending.
Strings split_lines(std::string_view text);
std::optional<std::pair<std::string_view, std::string_view>> split_once(std::string_view text,
                                                                        std::string_view separator);
std::string join(const Strings& parts, std::string_view separator);

// Decimal digits and nothing else.
std::optional<std::uint64_t> parse_number(std::string_view text);

// As Python's fnmatch: `*` (which crosses slashes), `?`, `[a-z]` and `[!a-z]`.
bool glob_match(std::string_view pattern, std::string_view text);
bool glob_match_any(const Strings& patterns, std::string_view text);

// The candidate of which `word` is most likely a misspelling.
std::optional<std::string> closest(std::string_view word, const Strings& candidates);

// Quotes one word for a POSIX shell.
std::string shell_quote(std::string_view word);

std::string format_size(std::uint64_t bytes);  // "1.2 MB"
std::string format_duration(double seconds);   // "3.4 s", "2 min 5 s"
// "1 wheel", "2 wheels"; give `plural` where adding an s does not make it.
std::string count_of(std::uint64_t count, std::string_view noun, std::string_view plural = {});

}  // namespace felloe
