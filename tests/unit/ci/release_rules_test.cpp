#include "ci/release_rules.hpp"

#include <gtest/gtest.h>

#include "recipe/fake_project.hpp"

namespace felloe::ci {
namespace {

ReleaseRules rules_for(std::string_view recipe, Service service = Service::github) {
  const auto on = [&](recipe::Occasion occasion) {
    return recipe::FakeProject{.selection = {.occasion = occasion}}.builds(recipe);
  };
  using enum recipe::Occasion;
  return release_rules({on(push_to_main), on(any_branch), on(any_tag), on(schedule)},
                       *Dialect::of(service));
}

TEST(ReleaseRules, ARecipeWithTagsPublishesFromNoBranch) {
  const ReleaseRules rules = rules_for("publish = { repository = 'pypi', tags = 'v*' }");
  EXPECT_EQ(rules.condition, "startsWith(github.ref, 'refs/tags/v')");
  EXPECT_EQ(rules.tag_triggers, Strings{"v**"});
  EXPECT_EQ(rules.branch_triggers, (Strings{"main", "master"}));
}

TEST(ReleaseRules, APlaceThatOnlyATagBringsCounts) {
  const ReleaseRules rules =
      rules_for("publish.tags = 'v*.0'\n[[when]]\nmatch.tag = 'v*'\npublish.repository = 'pypi'",
                Service::gitlab);
  EXPECT_EQ(rules.condition, "$CI_COMMIT_TAG =~ /^v.*\\.0$/");
}

TEST(ReleaseRules, AScheduleDoesNotReleaseTheBranch) {
  EXPECT_EQ(rules_for("publish = { index = 'whl', branches = 'main' }").condition,
            "(github.event_name != 'schedule' && github.ref == 'refs/heads/main')");
}

TEST(ReleaseRules, WithNoPlaceNothingPublishes) {
  EXPECT_EQ(rules_for("publish.tags = 'v*'").condition, "");
}

}  // namespace
}  // namespace felloe::ci
