#include "linkage/traits.hpp"

#include "base/data_file.hpp"

namespace felloe::linkage {

TraitTable::TraitTable(std::string_view data_file, std::string (*spell)(std::string_view)) {
  const auto add = [&](Trait trait, const std::string& remark, const Json& globs) {
    Strings patterns = split_words(globs.text());
    if (spell != nullptr) {
      for (std::string& pattern : patterns) pattern = spell(pattern);
    }
    groups_.emplace(trait, Group{std::move(patterns), remark});
  };
  const Json data = read_data_file(data_file);
  for (const auto& [name, value] : data.items()) {
    const auto trait = Json(name).get<Trait>();
    if (value.is_string()) {
      add(trait, "", value);
    } else {
      for (const auto& [remark, globs] : value.items()) add(trait, remark, globs);
    }
  }
}

std::optional<std::string> TraitTable::find(std::string_view name, Trait trait) const {
  for (auto [group, end] = groups_.equal_range(trait); group != end; ++group) {
    if (glob_match_any(group->second.patterns, name)) return group->second.remark;
  }
  return std::nullopt;
}

}  // namespace felloe::linkage
