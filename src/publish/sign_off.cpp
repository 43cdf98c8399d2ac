#include "publish/sign_off.hpp"

#include <algorithm>

#include "base/interrupt.hpp"
#include "base/secret.hpp"
#include "publish/publication.hpp"

namespace felloe::publish {
namespace {

// "BUILD: why" for each build becomes one line for each reason.
Strings grouped_by_reason(const Strings& objections) {
  std::vector<std::pair<std::string, Strings>> groups;
  for (const std::string& objection : objections) {
    const auto [build, reason] = split_once(objection, ": ").value();
    auto group = std::ranges::find(groups, reason, &decltype(groups)::value_type::first);
    if (group == groups.end()) group = groups.insert(group, {std::string(reason), {}});
    group->second.emplace_back(build);
  }
  Strings lines;
  for (const auto& [reason, builds] : groups) {
    const std::string more =
        builds.size() > 1 ? fmt::format(" and {} more", builds.size() - 1) : "";
    lines.push_back(fmt::format("{}{}: {}", builds[0], more, reason));
  }
  return lines;
}

report::SignOff ask_gate(const fs::path& folder) {
  const Release release = read_release(folder, {}, {});
  report::SignOff answer{grouped_by_reason(release.objections), release.warnings};
  if (answer.objections.empty()) answer.objections = index_faults(release, {});
  for (const Candidate& file : release.files) {
    for (const std::string& place : {file.to.index, file.to.repository, file.to.artifacts}) {
      const std::string shown = mask_secrets(place);
      if (!place.empty() && !has(answer.places, shown)) answer.places.push_back(shown);
    }
  }
  return answer;
}

}  // namespace

report::SignOff sign_off(const fs::path& folder) {
  try {
    return ask_gate(folder);
  } catch (const Error& error) {
    check_interrupt();
    return {{mask_secrets(error.what())}};
  }
}

}  // namespace felloe::publish
