// The variables that a job's commands see, and the values of its placeholders.
#pragma once

#include <set>

#include "base/system.hpp"
#include "base/text.hpp"

namespace felloe::toolchain {

class JobVariables {
 public:
  explicit JobVariables(fs::path recipe_folder) : recipe_folder_(std::move(recipe_folder)) {}

  Variables& values() { return values_; }
  const Variables& values() const { return values_; }
  std::string value_or(const std::string& name, const std::string& absent) const;

  // Takes the variables as the set-up script left them, and notes which it changed.
  void take_from_setup(Variables after);
  // A step's `env`. Values may hold placeholders. CFLAGS, CXXFLAGS and CMAKE_ARGS are appended to.
  void add(const Variables& env);
  // The names that the set-up script or a step has set or unset.
  const std::set<std::string>& chosen_by_user() const { return chosen_by_user_; }
  // Sets a variable unless it is one of those.
  void offer(const std::string& name, const std::string& value);

  void set_placeholder(const std::string& name, const std::string& value);
  bool has_placeholder(const std::string& name) const { return placeholders_.contains(name); }
  std::string expand(std::string_view text) const;
  // The same for shell text, where each value stays text.
  std::string expand_command(std::string_view text) const;
  // For a log: with the values in their places, though not those of variables.
  std::string show_command(std::string_view text) const;
  // Expanded, and taken from the recipe's folder where it is relative.
  fs::path path(std::string_view text) const;

  // Looks through these variables' PATH.
  std::optional<fs::path> find(const std::string& program) const;

 private:
  fs::path recipe_folder_;
  Variables values_;
  Variables placeholders_;
  std::set<std::string> chosen_by_user_;
};

// The absolute folders in a variable such as LD_LIBRARY_PATH.
std::vector<fs::path> folders_in(const Variables& variables, const std::string& name);

}  // namespace felloe::toolchain
