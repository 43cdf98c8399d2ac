#include "jobs/torch_build.hpp"

#include <gtest/gtest.h>

#include "base/error.hpp"

namespace felloe::jobs {
namespace {

Strings check(const TorchFacts& torch, std::string_view accelerator) {
  return check_torch_suits(torch, Accelerator::from_name(accelerator).value_or(Accelerator{}));
}

TEST(TorchSuits, ItsOwnAcceleratorAndAnyCpuBuild) {
  EXPECT_EQ(check({.cuda = "12.8"}, "cuda12.8"), Strings{});
  EXPECT_EQ(check({.hip = "6.4.43482-0f2d60242"}, "rocm6.4"), Strings{});
  EXPECT_EQ(check({.cuda = "12.8"}, "cpu"), Strings{});
}

TEST(TorchSuits, AnotherMinorVersionWithAWarning) {
  EXPECT_EQ(check({.cuda = "12.8"}, "cuda12.9").size(), 1U);
}

TEST(TorchSuits, NoOtherMajorVersionOrKind) {
  EXPECT_THROW(check({.cuda = "13.0"}, "cuda12.9"), Error);
  EXPECT_THROW(check({}, "cuda12.9"), Error);
  EXPECT_THROW(check({.hip = "12.9"}, "cuda12.9"), Error);
}

}  // namespace
}  // namespace felloe::jobs
