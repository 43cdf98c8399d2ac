#include "diff/changes.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include "base/abridge.hpp"
#include "wheel/stable_name.hpp"

namespace felloe::diff {
namespace {

using Names = std::set<std::string>;

Names values_of(const wheel::Wheel& wheel, std::string_view field) {
  const Strings values = wheel.metadata().get_all(field);
  return {values.begin(), values.end()};
}

// By the names that stay the same from version to version.
Names members_of(const wheel::Wheel& wheel) {
  Names names;
  for (const wheel::Member& member : wheel.members()) names.insert(wheel::stable_name(member.name));
  return names;
}

void add_difference(std::string_view label, const Names& all, const Names& except,
                    Strings& sentences) {
  Strings only;
  std::ranges::set_difference(all, except, std::back_inserter(only));
  if (!only.empty())
    sentences.push_back(fmt::format("{}: {}", label, join(first_few(only, 8), ", ")));
}

}  // namespace

Strings describe_changes(const wheel::Wheel& before, const wheel::Wheel& after) {
  Strings sentences{fmt::format("Compared with {}", before.name().file_name()),
                    fmt::format("Size: from {} to {}", format_size(fs::file_size(before.path())),
                                format_size(fs::file_size(after.path())))};
  const std::string old_pythons = before.metadata().get("Requires-Python").value_or("any");
  const std::string new_pythons = after.metadata().get("Requires-Python").value_or("any");
  if (old_pythons != new_pythons)
    sentences.push_back(fmt::format("Python: from {} to {}", old_pythons, new_pythons));

  const Names old_requirements = values_of(before, "Requires-Dist");
  const Names new_requirements = values_of(after, "Requires-Dist");
  add_difference("New requirements", new_requirements, old_requirements, sentences);
  add_difference("Dropped requirements", old_requirements, new_requirements, sentences);
  const Names old_members = members_of(before);
  const Names new_members = members_of(after);
  add_difference("New files", new_members, old_members, sentences);
  add_difference("Dropped files", old_members, new_members, sentences);
  return sentences;
}

}  // namespace felloe::diff
