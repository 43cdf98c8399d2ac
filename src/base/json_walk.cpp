#include "base/json_walk.hpp"

namespace felloe {

void for_each_text(Json& value, const std::function<void(Json&)>& visit) {
  if (value.is_string()) visit(value);
  if (value.is_array()) {
    for (Json& item : value.elements()) for_each_text(item, visit);
  } else if (value.is_object()) {
    for (auto& [name, member] : value.items()) for_each_text(member, visit);
  }
}

}  // namespace felloe
