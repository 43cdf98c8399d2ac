// METADATA, WHEEL and PKG-INFO: "Key: value" headers, then a blank line and a body. Keys ignore
// case and may repeat; a line that starts with white space continues the one before. Whatever is
// not edited keeps its bytes.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace felloe::wheel {

class Metadata {
 public:
  // As in Python's parser, the first line that is no header starts the body.
  static Metadata parse(std::string_view text);

  std::optional<std::string> get(std::string_view key) const;
  Strings get_all(std::string_view key) const;

  // The values take the place of the key's first header, or follow the last header.
  void set_all(std::string_view key, const Strings& values);
  void set(std::string_view key, const std::string& value) { set_all(key, {value}); }

  std::string text() const;

 private:
  struct Header {
    std::string key;  // in lower case
    std::string lines;
  };

  std::vector<Header> headers_;
  std::string body_;  // with the blank line before it
};

// The normalised name of the distribution that a PEP 508 requirement asks for.
std::string requirement_name(std::string_view requirement);

}  // namespace felloe::wheel
