#include "model/interpreter.hpp"

#include "base/error.hpp"

namespace felloe {

std::optional<Interpreter> Interpreter::from_name(std::string_view name) {
  constexpr std::string_view pypy = "pypy";
  if (name.starts_with(pypy)) {
    const auto series = Series::parse(name.substr(pypy.size()));
    if (!series) return std::nullopt;
    return Interpreter{Implementation::pypy, *series};
  }
  const bool without_gil = name.ends_with('t');
  if (without_gil) name.remove_suffix(1);
  const auto series = Series::parse(name);
  if (!series) return std::nullopt;
  return Interpreter{Implementation::cpython, *series, without_gil};
}

std::string Interpreter::name() const {
  return (is_pypy() ? "pypy" : "") + version.text() + (free_threaded ? "t" : "");
}

std::string Interpreter::python_tag() const {
  switch (implementation) {
    case Implementation::cpython:
      return "cp" + version.text("");
    case Implementation::pypy:
      return "pp" + version.text("");
  }
  fail("there is no tag for this kind of Python");
}

std::string Interpreter::abi_tag() const {
  return is_pypy() ? "pypy" + version.text("") + "_pp73" : label();
}

std::string Interpreter::label() const {
  return python_tag() + (free_threaded ? "t" : "");
}

Json to_json(const Interpreter& python) {
  return python.name();
}

void from_json(const Json& json, Interpreter& python) {
  const auto parsed = Interpreter::from_name(json.text());
  if (!parsed) fail("\"{}\" is not a version of Python", json.text());
  python = *parsed;
}

}  // namespace felloe
