#include "base/json.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"

namespace felloe {

namespace {

// The value itself stays out of the message, since it may be a secret.
[[noreturn]] void refuse(const Json& found, std::string_view wanted) {
  std::string_view kind = "null";
  if (found.is_boolean()) kind = "true or false";
  if (found.is_number()) kind = "a number";
  if (found.is_string()) kind = "text";
  if (found.is_array()) kind = "an array";
  if (found.is_object()) kind = "an object";
  fail("{} was expected, and {} was found", wanted, kind);
}

template <typename Whole>
Whole whole_number(const Json& json) {
  return json.visit([&]<typename Held>(const Held& held) -> Whole {
    if constexpr (std::same_as<Held, std::int64_t> || std::same_as<Held, std::uint64_t>) {
      if (std::in_range<Whole>(held)) return static_cast<Whole>(held);
      fail("the number {} is out of range", held);
    }
    refuse(json, "a whole number");
  });
}

bool is_member(const Json& item) {
  return item.is_array() && item.size() == 2 && item.at(0).is_string();
}

}  // namespace

Json::Json() = default;
Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept = default;
Json::~Json() = default;

Json& Json::operator=(Json other) noexcept {
  value_.swap(other.value_);
  return *this;
}

Json::Json(std::nullptr_t) {}
Json::Json(const char* text) : value_(std::string(text)) {}
Json::Json(std::string text) : value_(std::move(text)) {}
Json::Json(std::string_view text) : value_(std::string(text)) {}
Json::Json(const fs::path& path) : value_(path.string()) {}
Json::Json(double number) : value_(number) {}

Json::Json(std::initializer_list<Json> items) {
  if (!std::ranges::all_of(items, is_member)) {
    value_ = Array(items);
    return;
  }
  value_ = Object();
  for (const Json& member : items) (*this)[member.at(0).text()] = member.at(1);
}

Json Json::array(std::initializer_list<Json> items) {
  Json json;
  json.value_ = Array(items);
  return json;
}

Json Json::object() {
  Json json;
  json.value_ = Object();
  return json;
}

void Json::set_boolean(bool value) {
  value_ = value;
}

void Json::set_signed(std::int64_t number) {
  if (number < 0) {
    value_ = number;
  } else {
    set_unsigned(static_cast<std::uint64_t>(number));
  }
}

void Json::set_unsigned(std::uint64_t number) {
  value_ = number;
}

bool Json::is_null() const {
  return std::holds_alternative<std::nullptr_t>(value_);
}

bool Json::is_boolean() const {
  return std::holds_alternative<bool>(value_);
}

bool Json::is_number() const {
  return is_number_unsigned() || std::holds_alternative<std::int64_t>(value_) ||
         std::holds_alternative<double>(value_);
}

bool Json::is_number_unsigned() const {
  return std::holds_alternative<std::uint64_t>(value_);
}

bool Json::is_string() const {
  return std::holds_alternative<std::string>(value_);
}

bool Json::is_array() const {
  return std::holds_alternative<Array>(value_);
}

bool Json::is_object() const {
  return std::holds_alternative<Object>(value_);
}

std::size_t Json::size() const {
  return is_object() ? items().size() : elements().size();
}

const Json* Json::find(std::string_view name) const {
  if (!is_object()) return nullptr;
  for (const auto& [key, value] : items()) {
    if (key == name) return &value;
  }
  return nullptr;
}

const Json& Json::at(std::string_view name) const {
  if (!is_object()) refuse(*this, "an object");
  const Json* member = find(name);
  if (member == nullptr) fail("the field \"{}\" is missing", name);
  return *member;
}

Json& Json::operator[](std::string_view name) {
  for (auto& [key, value] : items()) {
    if (key == name) return value;
  }
  return items().emplace_back(name, Json()).second;
}

void Json::update(const Json& members) {
  for (const auto& [name, value] : members.items()) (*this)[name] = value;
}

void Json::erase(std::string_view name) {
  std::erase_if(items(), [&](const auto& member) { return member.first == name; });
}

const Json::Object& Json::items() const {
  if (!is_object()) refuse(*this, "an object");
  return std::get<Object>(value_);
}

Json::Object& Json::items() {
  if (is_null()) value_ = Object();
  if (!is_object()) refuse(*this, "an object");
  return std::get<Object>(value_);
}

const Json& Json::at(std::size_t index) const {
  if (index >= elements().size()) fail("an array has no element {}", index);
  return elements()[index];
}

void Json::push_back(Json item) {
  elements().push_back(std::move(item));
}

Json& Json::append() {
  return elements().emplace_back();
}

const Json::Array& Json::elements() const {
  static const Array none;
  if (is_null()) return none;
  if (!is_array()) refuse(*this, "an array");
  return std::get<Array>(value_);
}

Json::Array& Json::elements() {
  if (is_null()) value_ = Array();
  if (!is_array()) refuse(*this, "an array");
  return std::get<Array>(value_);
}

const std::string& Json::text() const {
  if (!is_string()) refuse(*this, "text");
  return std::get<std::string>(value_);
}

std::string Json::value(std::string_view name, const char* absent) const {
  return value(name, std::string(absent));
}

bool Json::operator==(const Json& other) const {
  return value_ == other.value_;
}

void from_json(const Json& json, Json& value) {
  value = json;
}

void from_json(const Json& json, bool& value) {
  if (!json.is_boolean()) refuse(json, "true or false");
  value = json == true;
}

void from_json(const Json& json, int& value) {
  value = whole_number<int>(json);
}

void from_json(const Json& json, unsigned& value) {
  value = whole_number<unsigned>(json);
}

void from_json(const Json& json, std::int64_t& value) {
  value = whole_number<std::int64_t>(json);
}

void from_json(const Json& json, std::uint64_t& value) {
  value = whole_number<std::uint64_t>(json);
}

void from_json(const Json& json, double& value) {
  value = json.visit([&]<typename Held>(const Held& held) -> double {
    if constexpr (std::is_arithmetic_v<Held> && !std::same_as<Held, bool>) {
      return static_cast<double>(held);
    }
    refuse(json, "a number");
  });
}

void from_json(const Json& json, std::string& value) {
  value = json.text();
}

void from_json(const Json& json, fs::path& value) {
  value = json.text();
}

std::size_t choice_from_json(const Json& json, const Strings& names) {
  const auto found = std::ranges::find(names, json.text());
  if (found == names.end()) fail("\"{}\" is not one of {}", json.text(), join(names, ", "));
  return static_cast<std::size_t>(found - names.begin());
}

}  // namespace felloe
