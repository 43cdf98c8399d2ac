// A data file of library names: lines "KIND: REMARK", each followed by indented globs.
#pragma once

#include <map>

#include "base/embedded.hpp"
#include "base/text.hpp"

namespace felloe::audit {

template <typename Kind>
class NameGroups {
 public:
  // `spell` gives a glob the form in which names are looked up.
  NameGroups(const char* file, const std::map<std::string, Kind>& kinds,
             std::string (*spell)(std::string_view) = nullptr) {
    auto last = groups_.end();
    for (const std::string& line : split_lines(embedded_file(file))) {
      if (line.starts_with(' ')) {
        for (const std::string& word : split_words(line))
          last->second.patterns.push_back(spell != nullptr ? spell(word) : word);
      } else if (const auto parts = split_once(line, ":"); parts && !line.starts_with('#')) {
        last = groups_.emplace(kinds.at(std::string(parts->first)),
                               Group{{}, std::string(trim(parts->second))});
      }
    }
  }

  // The remark of the first group of this kind that has the name.
  std::optional<std::string> find(std::string_view name, Kind kind) const {
    for (auto [group, end] = groups_.equal_range(kind); group != end; ++group) {
      if (glob_match_any(group->second.patterns, name)) return group->second.remark;
    }
    return std::nullopt;
  }

 private:
  struct Group {
    Strings patterns;
    std::string remark;
  };
  std::multimap<Kind, Group> groups_;
};

}  // namespace felloe::audit
