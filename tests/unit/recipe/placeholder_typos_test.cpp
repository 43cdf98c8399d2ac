#include "recipe/placeholder_typos.hpp"

#include <gtest/gtest.h>

namespace felloe::recipe {
namespace {

const Strings known{"project", "python", "accelerator", "accelerator-tag", "torch"};

TEST(SimilarPlaceholder, NamesWhatAGuessWasMeantAs) {
  const Variables meant{{"accelerator_tag", "accelerator-tag"},
                        {"acelerator-tag", "accelerator-tag"},
                        {"cuda-version", "accelerator-tag"},
                        {"PROJECT", "project"},
                        {"python_version", "python"},
                        {"torch-version", "torch"},
                        {"numpy_version", "version:numpy"},
                        {"verison:numpy", "version:numpy"},
                        {"ENV:HOME", "env:HOME"}};
  for (const auto& [word, placeholder] : meant)
    EXPECT_EQ(similar_placeholder(word, known), placeholder) << word;
}

TEST(SimilarPlaceholder, LeavesOtherProgramsBracesAlone) {
  for (const char* word :
       {"print", "wheel_tag", "x", "name", "version", "size:10", "env:HOME", "version:numpy"})
    EXPECT_EQ(similar_placeholder(word, known), std::nullopt) << word;
}

TEST(MisspelledPlaceholder, RefusesNothingThatTheFirstReleaseAccepted) {
  EXPECT_EQ(misspelled_placeholder("projet", known), "project");
  EXPECT_EQ(misspelled_placeholder("accelerator_tag", known), std::nullopt);
}

}  // namespace
}  // namespace felloe::recipe
