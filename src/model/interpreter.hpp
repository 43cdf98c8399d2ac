// The Python that a wheel is built for or tested on.
#pragma once

#include "model/series.hpp"

namespace felloe {

enum class Implementation { cpython, pypy };

struct Interpreter {
  Implementation implementation = Implementation::cpython;
  Series version;
  bool free_threaded = false;

  // The reverse of name().
  static std::optional<Interpreter> from_name(std::string_view name);
  std::string name() const;        // "3.13t", "pypy3.11"
  std::string python_tag() const;  // "cp313", "pp311"
  std::string abi_tag() const;     // "cp313t", "pypy311_pp73"
  std::string label() const;       // as in a build's id: "cp313t", "pp311"
  bool is_pypy() const { return implementation == Implementation::pypy; }

  auto operator<=>(const Interpreter&) const = default;
};

Json to_json(const Interpreter& python);
void from_json(const Json& json, Interpreter& python);

}  // namespace felloe
