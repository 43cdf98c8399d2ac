// Keeping secrets out of logs, records and stored runs.
#pragma once

#include "base/json.hpp"

namespace felloe {

// Text that may hold a password or a PIN. It cannot be printed, and as JSON it is only a mask, so
// the one way to let it out is to call reveal().
class Secret {
 public:
  Secret() = default;
  explicit Secret(std::string text) : text_(std::move(text)) {}

  bool empty() const { return text_.empty(); }
  const std::string& reveal() const { return text_; }
  bool operator==(const Secret&) const = default;

 private:
  std::string text_;
};

Json to_json(const Secret& secret);
// What was stored is only the mask, so the secret is read back empty.
void from_json(const Json& json, Secret& secret);

// From now on, this process masks the value wherever it occurs.
void add_secret(const Secret& value);

// Hides every added secret, and the user and password of every URL.
std::string mask_secrets(std::string_view text);
// The same for each text value of a tree. Masking printed JSON would also hit its syntax.
Json mask_texts(Json json);

}  // namespace felloe
