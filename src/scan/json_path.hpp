// Reads JSON that other tools wrote, where any key may be missing or of another type.
#pragma once

#include "base/json.hpp"

namespace felloe::scan {

using Keys = std::initializer_list<const char*>;

// Null if there is none.
inline const Json& value_at(const Json& json, Keys keys) {
  static const Json null;
  const Json* value = &json;
  for (const char* key : keys) value = value->contains(key) ? &value->at(key) : &null;
  return *value;
}

inline std::string text_at(const Json& json, Keys keys) {
  const Json& value = value_at(json, keys);
  return value.is_string() ? value.get<std::string>() : std::string();
}

inline const Json& list_at(const Json& json, Keys keys) {
  static const Json empty = Json::array();
  const Json& value = value_at(json, keys);
  return value.is_array() ? value : empty;
}

}  // namespace felloe::scan
