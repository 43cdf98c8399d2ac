// Makes a struct readable and writable as a JSON object.
//
//   struct Timing { double started; double ended; };
//   FELLOE_FIELDS(Timing, started, ended)
//
// List the fields in the order of their declaration. The list is a structured binding, so it does
// not compile once the struct has gained or lost a field: none can be left out of a job's key or of
// a record by mistake. A field that the JSON lacks keeps its default.
#pragma once

#include "base/json.hpp"

#define FELLOE_FIELDS(Type, ...)                                                        \
  template <::felloe::SameRecord<Type> Record, typename Visitor>                        \
  void visit_fields(Record& whole_record, const Visitor& field_visitor) {               \
    auto& [__VA_ARGS__] = whole_record;                                                 \
    static const ::felloe::Strings field_names = ::felloe::split_lists({#__VA_ARGS__}); \
    ::felloe::visit_each(field_names, field_visitor, __VA_ARGS__);                      \
  }                                                                                     \
  template <std::same_as<Type> Record>                                                  \
  ::felloe::Json to_json(const Record& whole_record) {                                  \
    return ::felloe::fields_to_json(whole_record);                                      \
  }                                                                                     \
  template <std::same_as<Type> Record>                                                  \
  void from_json(const ::felloe::Json& whole_json, Record& whole_record) {              \
    ::felloe::fields_from_json(whole_json, whole_record);                               \
  }

namespace felloe {

template <typename Given, typename Type>
concept SameRecord = std::same_as<std::remove_const_t<Given>, Type>;

template <typename Visitor, typename... Fields>
void visit_each(const Strings& names, const Visitor& visitor, Fields&... fields) {
  std::size_t index = 0;
  (visitor(names[index++], fields), ...);
}

// These two are not lambdas, so that all structs share one instance for each type of field.
struct FieldWriter {
  Json& object;

  template <typename Field>
  void operator()(const std::string& name, const Field& field) const {
    object[name] = Json(field);
  }
};

struct FieldReader {
  const Json& object;

  template <typename Field>
  void operator()(const std::string& name, Field& field) const {
    if (const Json* member = object.find(name)) from_json(*member, field);
  }
};

template <typename Record>
Json fields_to_json(const Record& record) {
  Json object = Json::object();
  visit_fields(record, FieldWriter{object});
  return object;
}

template <typename Record>
void fields_from_json(const Json& json, Record& record) {
  json.items();  // throws unless it is an object
  visit_fields(record, FieldReader{json});
}

}  // namespace felloe
