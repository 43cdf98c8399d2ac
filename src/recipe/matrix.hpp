// The axes of a recipe, and the cells that they span.
#pragma once

#include <functional>
#include <variant>

#include "model/build_id.hpp"
#include "recipe/recipe.hpp"

namespace felloe::recipe {

struct AxisValue {
  std::string axis;
  std::string value;  // the normal spelling
  std::string label;  // its part of an id
  std::variant<std::monostate, Interpreter, Target, Accelerator> parsed;
  std::string origin;
};

// Python first, then the platform, then the other axes as the recipe orders them.
using Cell = std::vector<AxisValue>;

BuildId id_of(const Cell& cell);

class Matrix {
 public:
  explicit Matrix(const Recipe& recipe);

  bool has_axis(const std::string& name) const;
  // Replaces the axis's values. `origin` says who asks, for errors.
  void set_axis(const std::string& name, const Strings& values, const std::string& origin);
  std::vector<Cell> cells() const;  // without the excluded ones

  // Whether every entry of the table `match` holds. An entry may name an axis, or one of `facts`,
  // which `matches_fact` is asked about.
  using FactMatcher = std::function<bool(const std::string& fact, const Node& pattern)>;
  bool matches(const Node& match, const Cell& cell, const Strings& facts = {},
               const FactMatcher& matches_fact = {}) const;

 private:
  void read(const Node& table);
  void set_axis(const std::string& name, const Node& values);

  std::vector<std::pair<std::string, std::vector<AxisValue>>> axes_{{"python", {}},
                                                                    {"platform", {}}};
  std::vector<Node> excludes_;
};

// The recipe key that an axis sets; empty for most.
std::string key_of_axis(const std::string& axis);

}  // namespace felloe::recipe
