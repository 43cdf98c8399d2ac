#include "jobs/built_against.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/json_walk.hpp"
#include "environment/environment.hpp"
#include "recipe/placeholders.hpp"
#include "wheel/name.hpp"
#include "wheel/version.hpp"

namespace felloe::jobs {
namespace {

std::string value_of(const recipe::VersionPlaceholder& placeholder, const Variables& versions) {
  const auto found = versions.find(wheel::normalize_name(placeholder.distribution));
  if (found == versions.end()) {
    throw Error(fmt::format("the recipe uses the version of {}, which the build did not install",
                            placeholder.distribution),
                "add it to build.requires");
  }
  // Indexes refuse a requirement on a local version, and `==2.5.1` also matches 2.5.1+cu128.
  const wheel::Version version = wheel::Version::parse(found->second).without_local();
  if (!placeholder.is_series) return version.text();
  return fmt::format("{}.{}", version.release.at(0),
                     version.release.size() > 1 ? version.release[1] : 0);
}

}  // namespace

Variables installed_versions(const fs::path& site_packages) {
  Variables versions;
  for (const std::string& match : find_matches(site_packages, "*.dist-info")) {
    // The folder is NAME-VERSION.dist-info, and the standard keeps `-` out of the name.
    const std::string stem = match.substr(0, match.rfind('.'));
    if (const auto parts = split_once(stem, "-"))
      versions[wheel::normalize_name(parts->first)] = parts->second;
  }
  return versions;
}

Variables version_placeholders(Json settings, const Variables& versions) {
  Variables values;
  for_each_text(settings, [&](const Json& text) {
    for (const std::string& name : recipe::placeholders_in(text.text())) {
      if (const auto placeholder = recipe::as_version_placeholder(name))
        values[name] = value_of(*placeholder, versions);
    }
  });
  return values;
}

void name_versions(const Json& settings, const Variables& versions,
                   environment::Environment& environment) {
  for (const auto& [name, value] : version_placeholders(settings, versions))
    environment.name_path(name, value);
}

recipe::Identity with_versions(const recipe::Identity& identity, const Variables& versions) {
  const Variables values = version_placeholders(identity, versions);
  return with_each_text(identity, [&](const std::string& text) {
    return recipe::fill(text, values, recipe::Syntax::plain);
  });
}

}  // namespace felloe::jobs
