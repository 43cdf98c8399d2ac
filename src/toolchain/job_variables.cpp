#include "toolchain/job_variables.hpp"

#include "base/os.hpp"
#include "recipe/placeholders.hpp"

namespace felloe::toolchain {

std::string JobVariables::value_or(const std::string& name, const std::string& absent) const {
  const auto found = values_.find(name);
  return found != values_.end() ? found->second : absent;
}

void JobVariables::take_from_setup(Variables after) {
  for (const auto& [name, value] : after) {
    if (!values_.contains(name) || values_.at(name) != value) chosen_by_user_.insert(name);
  }
  for (const auto& [name, value] : values_) {
    if (!after.contains(name)) chosen_by_user_.insert(name);
  }
  values_ = std::move(after);
}

void JobVariables::add(const Variables& env) {
  // Every `{env:NAME}` reads the variables as they were before this step.
  Variables changed = values_;
  for (const auto& [given, text] : env) {
    const std::string name = variable_name(given);
    const bool appends = has({"CFLAGS", "CXXFLAGS", "CMAKE_ARGS"}, name) &&
                         values_.contains(name) && !contains(text, "{env:" + name + "}");
    changed[name] = appends ? values_.at(name) + " " + expand(text) : expand(text);
    chosen_by_user_.insert(name);
  }
  values_ = std::move(changed);
}

void JobVariables::offer(const std::string& name, const std::string& value) {
  if (!chosen_by_user_.contains(name)) values_[name] = value;
}

void JobVariables::set_placeholder(const std::string& name, const std::string& value) {
  placeholders_[name] = value;
}

std::string JobVariables::expand(std::string_view text) const {
  return recipe::fill_last(text, placeholders_, values_, recipe::Syntax::plain);
}

std::string JobVariables::expand_command(std::string_view text) const {
  return recipe::fill_last(text, placeholders_, values_, recipe::Syntax::shell);
}

std::string JobVariables::show_command(std::string_view text) const {
  return recipe::fill(text, placeholders_, recipe::Syntax::plain);
}

fs::path JobVariables::path(std::string_view text) const {
  return (recipe_folder_ / expand(text)).lexically_normal();
}

std::optional<fs::path> JobVariables::find(const std::string& program) const {
  return find_program(program, value_or("PATH", ""));
}

std::vector<fs::path> folders_in(const Variables& variables, const std::string& name) {
  std::vector<fs::path> folders;
  if (!variables.contains(name)) return folders;
  for (const std::string& entry : split(variables.at(name), path_list_separator)) {
    if (fs::path(entry).is_absolute()) folders.emplace_back(entry);
  }
  return folders;
}

}  // namespace felloe::toolchain
