// The secrets of a run, each under the name of a variable, and references to them.
//
// What is written to a file has a reference in place of each secret. The values travel from one of
// felloe's processes to the next in a variable. A process that was not given a value, as on another
// machine, takes it from the variable that the reference names.
//
// Secrets are added while only one thread runs.
#pragma once

#include "base/json.hpp"
#include "base/system.hpp"

namespace felloe {

// Also masks the value from now on. One of under four characters is too common to be told apart.
// Further values of one name are known as NAME#2 and so on.
void add_named_secret(const std::string& name, std::string_view value);
void add_named_secrets(const Variables& variables);
// Adds the "user:password" of each URL in `text`, as FELLOE_LOGIN_HOST.
void add_logins(std::string_view text);
// For text that may hold a secret somewhere. It is hidden only as a whole, and never searched for.
void add_private_text(const std::string& name, const std::string& text);

// What no output may hold: the values whose names match one of `patterns`, and the logins.
Variables secrets_to_search_for(const Strings& patterns);

// Puts references in place of the secrets. Those that the text has already stay.
std::string hide_secrets(std::string_view text);
Json hide_secrets_in(Json json);

enum class IfUnknown { keep, fail };
Json reveal_secrets_in(Json json, IfUnknown if_unknown);

// Gives the values to one of felloe's processes, which takes them with receive_secrets().
void pass_secrets_on(Variables& variables);
void receive_secrets();

// For a run that is saved. A process that goes on with it expects these, and may lack some.
Strings secret_names();
void expect_secrets(const Strings& names);
Strings unknown_secrets();

}  // namespace felloe
