// Between JSON text and the tree, through nlohmann's library.
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/json.hpp"

namespace felloe {

namespace {

using LibraryJson = nlohmann::ordered_json;

constexpr std::uint64_t largest_text = 64'000'000;
constexpr std::size_t deepest = 100;  // a tree is copied and printed by recursion

void check_size(std::uint64_t size, std::string_view origin) {
  if (size > largest_text) fail("{} passes the limit of {} bytes of JSON", origin, largest_text);
}

// Receives the parser's events.
class TreeBuilder : public nlohmann::json_sax<LibraryJson> {
 public:
  explicit TreeBuilder(std::string_view origin) : origin_(origin) {}

  Json take() { return std::move(root_); }

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(std::int64_t value) override { return add(value); }
  bool number_unsigned(std::uint64_t value) override { return add(value); }
  bool number_float(double value, const std::string& /*text*/) override { return add(value); }
  bool string(std::string& value) override { return add(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(Json::object()); }
  bool start_array(std::size_t /*size*/) override { return open(Json::array()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(std::string& name) override {
    name_ = std::move(name);
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const LibraryJson::exception& error) override {
    fail("{} is not valid JSON: {}", origin_, error.what());
  }

 private:
  Json& next_value() {
    if (open_.empty()) return root_;
    Json& parent = *open_.back();
    return parent.is_array() ? parent.append() : parent[name_];
  }

  bool add(Json value) {
    next_value() = std::move(value);
    return true;
  }

  bool open(Json container) {
    if (open_.size() == deepest)
      fail("{} passes the limit of {} levels of nested JSON", origin_, deepest);
    Json& place = next_value();
    place = std::move(container);
    open_.push_back(&place);
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  std::string_view origin_;
  Json root_;
  std::vector<Json*> open_;
  std::string name_;
};

struct ToLibrary {
  template <typename Scalar>
  LibraryJson operator()(const Scalar& value) const {
    return value;
  }

  LibraryJson operator()(const Json::Array& items) const {
    LibraryJson array = LibraryJson::array();
    for (const Json& item : items) array.push_back(item.visit(*this));
    return array;
  }

  LibraryJson operator()(const Json::Object& members) const {
    LibraryJson object = LibraryJson::object();
    for (const auto& [name, value] : members) object[name] = value.visit(*this);
    return object;
  }
};

std::string print_json(const Json& value, int indent) {
  return value.visit(ToLibrary()).dump(indent, ' ', false, LibraryJson::error_handler_t::replace);
}

}  // namespace

Json parse_json(std::string_view text, std::string_view origin) {
  check_size(text.size(), origin);
  TreeBuilder builder(origin);
  LibraryJson::sax_parse(text, &builder);
  return builder.take();
}

Json read_json(const fs::path& path) {
  if (fs::is_regular_file(path)) check_size(fs::file_size(path), path.string());
  return parse_json(read_file(path), path.string());
}

std::string pretty_json(const Json& value) {
  return print_json(value, 2) + "\n";
}

std::string compact_json(const Json& value) {
  return print_json(value, -1);
}

}  // namespace felloe
