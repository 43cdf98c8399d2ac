// The Python that a wheel is built for or tested on.
#pragma once

#include "model/series.hpp"

namespace felloe {

enum class Implementation { cpython };

struct Interpreter {
  Implementation implementation = Implementation::cpython;
  Series version;
  bool free_threaded = false;

  // The reverse of name().
  static std::optional<Interpreter> from_name(std::string_view name);
  std::string name() const;        // "3.13t"
  std::string python_tag() const;  // "cp313"
  std::string abi_tag() const;     // "cp313t"
  auto operator<=>(const Interpreter&) const = default;
};

Json to_json(const Interpreter& python);
void from_json(const Json& json, Interpreter& python);

}  // namespace felloe
