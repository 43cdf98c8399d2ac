// JSON as a plain tree of values, whose objects keep the order of their members.
//
// nlohmann's library parses and prints it, in json_text.cpp alone: its header costs seconds in
// each file that includes it. Asking a value for what it does not hold throws an Error.
//
// A type of our own takes part through two functions beside it, `Json to_json(const T&)` and
// `void from_json(const Json&, T&)`. base/fields.hpp writes both for a struct.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "base/format.hpp"
#include "base/named_enum.hpp"

namespace felloe {

class Json {
 public:
  using Array = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;

  Json();
  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(Json other) noexcept;
  ~Json();

  Json(std::nullptr_t);
  Json(const char* text);
  Json(std::string text);
  Json(std::string_view text);
  Json(const fs::path& path);
  Json(double number);
  // A list of pairs that each start with text is an object, and any other list is an array.
  Json(std::initializer_list<Json> items);

  template <std::integral T>
  Json(T number) : Json() {
    if constexpr (std::same_as<T, bool>) {
      set_boolean(number);
    } else if constexpr (std::signed_integral<T>) {
      set_signed(number);
    } else {
      set_unsigned(number);
    }
  }
  template <NamedEnum T>
  Json(T value) : Json(name_of(value)) {}
  template <typename T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}
  template <typename T>
  Json(const std::vector<T>& items) : Json(array()) {
    for (const T& item : items) push_back(Json(item));
  }
  template <typename T>
  Json(const std::set<T>& items) : Json(array()) {
    for (const T& item : items) push_back(Json(item));
  }
  template <typename T>
  Json(const std::map<std::string, T>& members) : Json(object()) {
    for (const auto& [name, value] : members) items().emplace_back(name, Json(value));
  }
  template <typename T>
  requires requires(const T& value) { to_json(value); }
  Json(const T& value) : Json(to_json(value)) {}

  static Json array(std::initializer_list<Json> items = {});
  static Json object();

  bool is_null() const;
  bool is_boolean() const;
  bool is_number() const;
  bool is_number_unsigned() const;
  bool is_string() const;
  bool is_array() const;
  bool is_object() const;

  // Of an array or an object; null has none.
  std::size_t size() const;
  bool empty() const { return size() == 0; }

  // Objects. Writing to null makes it an object first.
  bool contains(std::string_view name) const { return find(name) != nullptr; }
  const Json* find(std::string_view name) const;
  const Json& at(std::string_view name) const;
  Json& operator[](std::string_view name);
  Json& operator[](int) = delete;  // a 0 would be taken for a null pointer to a name
  void update(const Json& members);
  void erase(std::string_view name);
  const Object& items() const;
  Object& items();

  // Arrays. Writing to null makes it an array first, and reading null gives no elements.
  const Json& at(std::size_t index) const;
  void push_back(Json item);
  Json& append();  // a new null element
  const Array& elements() const;
  Array& elements();
  Array::const_iterator begin() const { return elements().begin(); }
  Array::const_iterator end() const { return elements().end(); }

  const std::string& text() const;
  template <typename T>
  T get() const {
    T value{};
    from_json(*this, value);
    return value;
  }
  // The member `name`, or `absent` where there is none.
  template <typename T>
  T value(std::string_view name, T absent) const {
    const Json* member = find(name);
    return member != nullptr ? member->get<T>() : absent;
  }
  std::string value(std::string_view name, const char* absent) const;

  bool operator==(const Json& other) const;

  // Calls `visitor` with whichever of the alternatives this holds.
  template <typename Visitor>
  auto visit(const Visitor& visitor) const {
    return std::visit(visitor, value_);
  }

 private:
  void set_boolean(bool value);
  void set_signed(std::int64_t number);
  void set_unsigned(std::uint64_t number);

  // Only a negative whole number is held as signed, so that equal numbers compare equal.
  std::variant<std::nullptr_t, bool, std::int64_t, std::uint64_t, double, std::string, Array,
               Object>
      value_;
};

void from_json(const Json& json, Json& value);
void from_json(const Json& json, bool& value);
void from_json(const Json& json, int& value);
void from_json(const Json& json, unsigned& value);
void from_json(const Json& json, std::int64_t& value);
void from_json(const Json& json, std::uint64_t& value);
void from_json(const Json& json, double& value);
void from_json(const Json& json, std::string& value);
void from_json(const Json& json, fs::path& value);

// The position of the text in `names`. Throws where it is none of them.
std::size_t choice_from_json(const Json& json, const Strings& names);

template <NamedEnum T>
void from_json(const Json& json, T& value) {
  value = static_cast<T>(choice_from_json(json, all_names<T>()));
}

template <typename T>
void from_json(const Json& json, std::optional<T>& value) {
  value.reset();
  if (!json.is_null()) value = json.get<T>();
}

template <typename T>
void from_json(const Json& json, std::vector<T>& items) {
  items.clear();
  for (const Json& item : json) items.push_back(item.get<T>());
}

template <typename T>
void from_json(const Json& json, std::set<T>& items) {
  items.clear();
  for (const Json& item : json) items.insert(item.get<T>());
}

template <typename T>
void from_json(const Json& json, std::map<std::string, T>& members) {
  members.clear();
  for (const auto& [name, value] : json.items()) members[name] = value.template get<T>();
}

// `origin` names the text in an error.
Json parse_json(std::string_view text, std::string_view origin);
Json read_json(const fs::path& path);

// Indented, with a final newline. Bytes that are not UTF-8 become U+FFFD.
std::string pretty_json(const Json& value);
std::string compact_json(const Json& value);

}  // namespace felloe
