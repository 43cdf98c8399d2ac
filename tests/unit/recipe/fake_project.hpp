// Resolves the text of a recipe for a project that is not on the disk.
#pragma once

#include "error_message.hpp"
#include "recipe/resolve.hpp"

namespace felloe::recipe {

struct FakeProject {
  ProjectFacts facts{.version = "2.4", .requires_python = "==3.12.*", .branch = "main"};
  Interpreter own_python{.version = {3, 12}};
  Selection selection;
  Strings overrides;  // each is a line of TOML, and stands for a --set
  Os host = Os::linux;

  std::vector<Build> builds(std::string_view text) const {
    Recipe recipe{.root = parse_toml(text, "felloe.toml")};
    for (const std::string& line : overrides) recipe.overrides.push_back(parse_toml(line, "--set"));
    const ProjectQueries queries{[&](const Source&) -> const ProjectFacts& { return facts; },
                                 [&](const Build&) { return own_python; }};
    return resolve(recipe, selection, queries, rules_of_host(host));
  }

  Build build(std::string_view text) const { return builds(text).at(0); }

  // With "ARCH" for this machine's architecture.
  Strings ids(std::string_view text) const {
    Strings texts;
    for (const Build& each : builds(text))
      texts.push_back(replace_all(each.id.text(), name_of(host_arch()), "ARCH"));
    return texts;
  }

  std::string error(std::string_view text) const {
    return error_message([&] { builds(text); });
  }
};

}  // namespace felloe::recipe
