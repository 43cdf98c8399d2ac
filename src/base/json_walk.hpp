// Reaches every text inside a JSON value.
#pragma once

#include <functional>

#include "base/json.hpp"

namespace felloe {

void for_each_text(Json& value, const std::function<void(Json&)>& visit);

// A copy of a struct with FELLOE_FIELDS, with `change` applied to each of its texts.
template <typename Record>
Record with_each_text(const Record& record,
                      const std::function<std::string(const std::string&)>& change) {
  Json json = record;
  for_each_text(json, [&](Json& text) { text = change(text.text()); });
  return json.get<Record>();
}

}  // namespace felloe
