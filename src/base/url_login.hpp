// The user and password in a URL.
#pragma once

#include "base/text.hpp"

namespace felloe {

struct UrlLogin {
  std::string scheme;
  std::string login;   // "user:password" or "user", as the URL spells it
  std::string host;    // with its port
  std::size_t at = 0;  // where the login starts in the text

  // Without percent-encoding.
  std::string user() const;
  std::string password() const;
};

// Those of all URLs in `text`, in order.
std::vector<UrlLogin> find_logins(std::string_view text);

}  // namespace felloe
