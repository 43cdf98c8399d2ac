// Secrets that are known by their context: in a URL, in a connection string, or after a name.
#include <algorithm>

#include "scan/characters.hpp"
#include "scan/patterns.hpp"
#include "scan/plausibility.hpp"

namespace felloe::scan {
namespace {

bool is_example_host(std::string_view host) {
  static const Strings examples = split_words(
      "*example* *localhost* 127.* 0.0.0.0 *.test *.invalid host.* hostname.* *domain.* foo.* "
      "server.* proxy.* my* some* your*");
  return !contains(host, ".") || glob_match_any(examples, to_lower(host));
}

std::optional<Match> password_match(std::string_view password, std::string_view host,
                                    std::string_view rule, std::string what) {
  const Password kind = judge_password(password);
  if (kind == Password::placeholder) return std::nullopt;
  const bool real = kind == Password::strong || !is_example_host(host);
  return Match{password, rule, std::move(what), real ? Level::error : Level::warning, true};
}

std::string_view host_at(std::string_view text) {
  return leading(text, [](char c) { return is_word(c) || c == '.' || c == '-'; });
}

// scheme://user:password@host
std::optional<Match> read_url(const Surroundings& at) {
  const std::string_view scheme = trailing(last(at.before, 20), is_alnum);
  const std::string_view authority = leading(
      at.after.substr(0, 600), [](char c) { return is_visible(c) && !is_one_of(c, "/\"'`"); });
  const std::size_t sign = authority.rfind('@');
  if (scheme.size() < 2 || sign == std::string_view::npos) return std::nullopt;
  const auto halves = split_once(authority.substr(0, sign), ":");
  const std::string_view host = host_at(authority.substr(sign + 1));
  if (!halves || host.empty() || halves->first == halves->second) return std::nullopt;
  // A port and a query, or a list of addresses, that happen to be followed by an @.
  const std::string_view port = leading(halves->second, is_digit);
  if (halves->first.find_first_of("?#,;[") != std::string_view::npos ||
      (!port.empty() && halves->second.find_first_of("?#,;") == port.size())) {
    return std::nullopt;
  }
  auto match = password_match(halves->second, host, "FE2006", "a password in an address");
  static const Strings textbook_users = split_words("scott foo myuser myusername");
  if (match && is_example_host(host) && has(textbook_users, halves->first))
    match->level = Level::warning;
  return match;
}

// Server=db;Password=x, host=db password=x, and jdbc:...?user=a&password=x
std::optional<Match> read_connection(const Surroundings& at) {
  const auto in_string = [](char c) { return (is_visible(c) || c == ' ') && !is_one_of(c, "\"`"); };
  if (!at.before.empty() && is_word(at.before.back())) return std::nullopt;
  std::string_view value = at.after.substr(0, 200);
  if (value.starts_with('\'')) {
    value = leading(value.substr(1), [&](char c) { return in_string(c) && c != '\''; });
  } else {
    value = leading(value, [&](char c) { return in_string(c) && !is_one_of(c, " ;&'"); });
  }
  if (value.starts_with("self.")) return std::nullopt;
  if (value.ends_with("\\n")) value.remove_suffix(2);
  const std::string_view rest = at.after.substr(value.data() + value.size() - at.after.data());
  // The arguments of a call look much the same, but are separated by commas and brackets.
  if (value.empty() || is_one_of(value.back(), ",):") || contains(value, "(")) return std::nullopt;
  if (at.after.starts_with('\'') && (rest.starts_with("',") || rest.starts_with("')"))) {
    return std::nullopt;
  }
  const std::string around = to_lower(trailing(last(at.before, 300), in_string)) + ' ' +
                             to_lower(leading(rest.substr(0, 300), in_string));
  for (const std::string_view key : {"server=", "host=", "hostaddr=", "data source=", "://",
                                     "dsn=", "dbname=", "database=", "user id=", "uid="}) {
    if (const auto halves = split_once(around, key)) {
      const std::string_view host =
          halves->second.substr(halves->second.starts_with("tcp:") ? 4 : 0);
      return password_match(value, host_at(host), "FE2007", "a password in a connection string");
    }
  }
  return std::nullopt;
}

struct Assignment {
  std::string name;  // in lower case, without separators
  std::string_view value;
  bool quoted = false;
};

std::optional<Assignment> read_assignment(const Surroundings& at) {
  const auto in_name = [](char c) { return is_word(c) || c == '-'; };
  const std::string_view suffix = leading(at.after.substr(0, 24), in_name);
  const std::string_view rest = at.after.substr(suffix.size());
  const std::string_view gap =
      leading(rest.substr(0, 24), [](char c) { return is_one_of(c, " \t\"'\\]:="); });
  if (gap.find_first_of(":=") == std::string_view::npos) return std::nullopt;
  const std::string_view value = leading(
      rest.substr(gap.size(), 600), [](char c) { return is_base64(c) || is_one_of(c, "-_.~"); });
  if (value.size() < 20 || looks_made_up(value) || looks_like_words(value)) return std::nullopt;
  std::string name =
      to_lower(trailing(last(at.before, 24), in_name)) + to_lower(at.literal) + to_lower(suffix);
  std::erase_if(name, [](char c) { return !is_alnum(c); });
  return Assignment{name, value, is_one_of(gap.back(), "\"'")};
}

std::optional<Match> read_named(const Surroundings& at) {
  const auto found = read_assignment(at);
  if (!found) return std::nullopt;
  const auto& [name, value, quoted] = *found;
  const bool aws = contains(name, "secretaccesskey") || contains(name, "awssecret");
  if (aws && value.size() == 40 && std::ranges::all_of(value, is_base64)) {
    return Match{value, "FE2002", "an AWS secret key"};
  }
  // Azure marks its client secrets with a digit and "Q~" after three characters.
  if (value.substr(4, 2) == "Q~") return Match{value, "FE2002", "an Azure client secret"};
  const bool shell_like = std::ranges::all_of(at.literal, [](char c) { return !is_lower(c); });
  if (!(quoted || shell_like) || !std::ranges::any_of(value, is_digit) ||
      !glob_match_any({"*secret", "*token", "*password", "*key"}, name)) {
    return std::nullopt;
  }
  return Match{value, "FE2010", "random-looking text under the name of a secret", Level::warning,
               true};
}

// ...?sv=2022-11-02&sig=...
std::optional<Match> read_shared_signature(const Surroundings& at) {
  const std::string_view value =
      leading(at.after.substr(0, 100), [](char c) { return is_base64(c) || c == '%'; });
  const bool versioned =
      contains(last(at.before, 400), "sv=20") || contains(at.after.substr(0, 400), "sv=20");
  if (value.size() < 43 || !versioned || looks_made_up(value)) return std::nullopt;
  return Match{value, "FE2002", "an Azure shared access signature", Level::error, true};
}

}  // namespace

std::vector<Pattern> password_patterns() {
  std::vector<Pattern> patterns{{"://", false, read_url},
                                {"password=", true, read_connection},
                                {"pwd=", true, read_connection},
                                {"&sig=", false, read_shared_signature}};
  for (const char* name : {"secret", "token", "password", "api_key", "apikey"}) {
    patterns.push_back({name, true, read_named});
  }
  return patterns;
}

}  // namespace felloe::scan
