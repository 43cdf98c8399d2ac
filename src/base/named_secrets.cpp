#include "base/named_secrets.hpp"

#include <algorithm>
#include <functional>

#include "base/error.hpp"
#include "base/fields.hpp"
#include "base/secret.hpp"
#include "base/url_login.hpp"

namespace felloe {
namespace {

// A reference is a name between two of these, which no recipe, path or variable can hold.
constexpr std::string_view mark{"\0", 1};
constexpr const char* carrier = "FELLOE_SECRETS";
constexpr std::size_t shortest_secret = 4;
// A shorter password may be an ordinary word, and is searched for only as a part of its URL.
constexpr std::size_t shortest_lone_password = 12;

enum class Kind { value, login, private_text };
constexpr auto names_of(Kind) {
  return enum_names("value", "login", "private-text");
}

struct NamedSecret {
  std::string name, value;
  Kind kind = Kind::value;
};
FELLOE_FIELDS(NamedSecret, name, value, kind)

// The longest come first, since one secret may be a part of another.
std::vector<NamedSecret>& known() {
  static std::vector<NamedSecret> secrets;
  return secrets;
}

Strings& expected() {
  static Strings names;
  return names;
}

std::string variable_of(const std::string& name) {
  return name.substr(0, name.find('#'));
}

const NamedSecret* find_secret(const std::string& name) {
  const auto found = std::ranges::find(known(), name, &NamedSecret::name);
  return found != known().end() ? &*found : nullptr;
}

std::string password_of(const std::string& login) {
  const auto parts = split_once(login, ":");
  return parts && !parts->second.empty() ? std::string(parts->second) : login;
}

std::string telltale_of(const NamedSecret& secret) {
  if (secret.kind != Kind::login) return secret.value;
  const std::string password = password_of(secret.value);
  return password.size() >= shortest_lone_password ? password : "//" + secret.value + "@";
}

void insert(const NamedSecret& secret) {
  if (secret.kind == Kind::value || telltale_of(secret) == password_of(secret.value))
    add_secret(Secret(telltale_of(secret)));
  known().push_back(secret);
  std::ranges::stable_sort(known(), std::greater{},
                           [](const NamedSecret& one) { return one.value.size(); });
}

void add(const std::string& variable, const std::string& value, Kind kind) {
  std::string name = variable;
  for (int count = 2; find_secret(name) != nullptr; ++count) {
    if (find_secret(name)->value == value) return;
    name = fmt::format("{}#{}", variable, count);
  }
  insert({name, value, kind});
}

std::string login_variable(std::string_view host) {
  std::string name = "FELLOE_LOGIN_";
  for (const char c : to_upper(host.substr(0, host.find(':'))))
    name += (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ? c : '_';
  return name;
}

// Applies `change` to the parts that are references, or to those between them.
std::string change_parts(std::string_view text, bool references,
                         const std::function<std::string(const std::string&)>& change) {
  std::string changed;
  bool is_reference = false;
  for (const std::string& part : split(text, mark)) {
    if (is_reference == references) {
      changed += change(part);
    } else {
      changed += is_reference ? fmt::format("{0}{1}{0}", mark, part) : part;
    }
    is_reference = !is_reference;
  }
  return changed;
}

Json change_texts(Json json, const std::function<std::string(const std::string&)>& change) {
  if (json.is_string()) return change(json.text());
  if (json.is_array()) {
    for (Json& item : json.elements()) item = change_texts(std::move(item), change);
  } else if (json.is_object()) {
    for (auto& [name, value] : json.items()) value = change_texts(std::move(value), change);
  }
  return json;
}

std::string hide_one(const std::string& text, const NamedSecret& secret) {
  const std::string reference = fmt::format("{0}{1}{0}", mark, secret.name);
  switch (secret.kind) {
    case Kind::value:
      return replace_all(text, secret.value, reference);
    case Kind::login:
      return replace_all(text, "://" + secret.value + "@", "://" + reference + "@");
    case Kind::private_text:
      break;
  }
  return text == secret.value ? reference : text;
}

std::optional<std::string> value_of(const std::string& name) {
  if (const NamedSecret* secret = find_secret(name)) return secret->value;
  const auto value = variable(variable_of(name));
  if (!value) return std::nullopt;
  insert({name, std::string(trim(*value))});
  return std::string(trim(*value));
}

}  // namespace

void add_named_secret(const std::string& name, std::string_view value) {
  if (trim(value).size() >= shortest_secret) add(name, std::string(trim(value)), Kind::value);
}

void add_named_secrets(const Variables& variables) {
  for (const auto& [name, value] : variables) add_named_secret(name, value);
}

void add_logins(std::string_view text) {
  for (const UrlLogin& url : find_logins(text)) {
    const std::string password = password_of(url.login);
    // The user of an ssh:// URL is no secret, and neither is the name of a variable.
    const bool is_only_a_user = !contains(url.login, ":") && !contains(url.scheme, "http");
    const bool is_filled_in =
        password.starts_with('$') || contains(password, "${") || contains(password, "{env:");
    const bool has_a_name = std::ranges::any_of(known(), [&](const NamedSecret& secret) {
      return secret.kind == Kind::value && secret.value == password;
    });
    if (!is_only_a_user && !is_filled_in && !has_a_name)
      add(login_variable(url.host), url.login, Kind::login);
  }
}

void add_private_text(const std::string& name, const std::string& text) {
  if (!text.empty()) add(name, text, Kind::private_text);
}

Variables secrets_to_search_for(const Strings& patterns) {
  Variables secrets;
  for (const NamedSecret& secret : known()) {
    const bool is_selected = std::ranges::any_of(patterns, [&](const std::string& pattern) {
      return glob_match(variable_name(pattern), variable_name(variable_of(secret.name)));
    });
    if (secret.kind == Kind::login || (secret.kind == Kind::value && is_selected))
      secrets[secret.name] = telltale_of(secret);
  }
  return secrets;
}

std::string hide_secrets(std::string_view text) {
  std::string hidden(text);
  for (const NamedSecret& secret : known()) {
    if (!contains(hidden, secret.value)) continue;
    hidden = change_parts(hidden, false,
                          [&](const std::string& part) { return hide_one(part, secret); });
  }
  return hidden;
}

Json hide_secrets_in(Json json) {
  return change_texts(std::move(json), [](const std::string& text) { return hide_secrets(text); });
}

Json reveal_secrets_in(Json json, IfUnknown if_unknown) {
  const auto reveal = [&](const std::string& name) {
    if (const auto value = value_of(name)) return *value;
    if (if_unknown == IfUnknown::keep) return fmt::format("{0}{1}{0}", mark, name);
    throw Error(fmt::format("it needs the secret {}, which is not set here", variable_of(name)),
                fmt::format("secrets are never stored, so set the variable {}{}", variable_of(name),
                            name.starts_with("FELLOE_LOGIN_") ? " to USER:PASSWORD" : ""));
  };
  return change_texts(std::move(json),
                      [&](const std::string& text) { return change_parts(text, true, reveal); });
}

void pass_secrets_on(Variables& variables) {
  if (!known().empty()) variables[carrier] = compact_json(known());
}

void receive_secrets() {
  const auto text = variable(carrier);
  if (!text) return;
  set_variable(carrier, "");  // the programs that a job starts get only what the recipe passes
  for (const NamedSecret& secret : parse_json(*text, carrier).get<std::vector<NamedSecret>>()) {
    if (find_secret(secret.name) == nullptr) insert(secret);
  }
}

Strings secret_names() {
  Strings names;
  for (const NamedSecret& secret : known()) {
    if (secret.kind != Kind::private_text) names.push_back(secret.name);
  }
  return names;
}

void expect_secrets(const Strings& names) {
  for (const std::string& name : names) {
    if (!value_of(name)) expected().push_back(variable_of(name));
  }
}

Strings unknown_secrets() {
  return expected();
}

}  // namespace felloe
