#include "repair/other_wheels.hpp"

#include <gtest/gtest.h>

namespace felloe::repair {
namespace {

bool is_bounded(const CompatibleVersions& versions, const std::string& requirement) {
  return versions.contain_all_of(wheel::Requirement::parse(requirement));
}

TEST(CompatibleVersions, ALibraryWithNoNumberHoldsForOneSeries) {
  const CompatibleVersions versions("torch", "2.9.1+cu128", {"libtorch.so", "libcudart.so.12"});
  EXPECT_EQ(versions.requirement(), "torch==2.9.*");
  for (const char* requirement : {"torch==2.9.*", "torch==2.9.1", "torch~=2.9.0"})
    EXPECT_TRUE(is_bounded(versions, requirement)) << requirement;
  for (const char* requirement : {"torch", "torch>=2.9", "torch<2.10", "torch~=2.9"})
    EXPECT_FALSE(is_bounded(versions, requirement)) << requirement;
}

TEST(CompatibleVersions, ANumberedLibraryHoldsUntilTheNextMajorRelease) {
  const CompatibleVersions versions("nvidia-cublas", "13.0.2.14", {"libcublas.so.13"});
  EXPECT_EQ(versions.requirement(), "nvidia-cublas>=13.0,<14");
  EXPECT_TRUE(is_bounded(versions, versions.requirement()));
  EXPECT_FALSE(is_bounded(versions, "nvidia-cublas>=13"));
  EXPECT_FALSE(is_bounded(versions, "nvidia-cublas<14"));
}

TEST(CompatibleVersions, ANameWithTheMajorNumberNeedsNoUpperBound) {
  const CompatibleVersions versions("nvidia-cublas-cu12", "12.9.1", {"cublas64_12.dll"});
  EXPECT_TRUE(is_bounded(versions, "nvidia-cublas-cu12>=12.9"));
  EXPECT_FALSE(is_bounded(versions, "nvidia-cublas-cu12>=12.1"));
}

}  // namespace
}  // namespace felloe::repair
