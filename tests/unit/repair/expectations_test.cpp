#include "repair/expectations.hpp"

#include "error_message.hpp"
#include "sample_wheel.hpp"

namespace felloe::repair {
namespace {

class ExpectationsTest : public SampleWheelTest {
 protected:
  static std::string error_of(const wheel::Wheel& wheel, const RepairResult& repaired,
                              const Expectations& expected = {}) {
    return error_message([&] { check_against_build(wheel, repaired, expected); });
  }

  const Expectations cuda_{.accelerator = {AcceleratorKind::cuda, {12, 9}}};
};

TEST_F(ExpectationsTest, APureWheelGetsAWarning) {
  EXPECT_EQ(check_against_build(open_wheel({}, "py3-none-any"), {}, {}).warnings,
            Strings{"demo-1.0-py3-none-any.whl is pure Python"});
}

TEST_F(ExpectationsTest, APlatformWheelWithoutABinaryIsRefused) {
  EXPECT_TRUE(contains(error_of(open_wheel({}), {}), "a platform wheel with no binary"));
}

TEST_F(ExpectationsTest, AnotherVendorsGpuCodeDoesNotCount) {
  EXPECT_TRUE(
      contains(error_of(open_wheel({}), {.binaries = 1, .gpu_targets = {"gfx90a"}}, cuda_),
               "has no GPU code and links no GPU library, though it is built for cuda12.9"));
}

TEST_F(ExpectationsTest, GpuCodeOrAGpuLibraryIsEnough) {
  const wheel::Wheel wheel = open_wheel({});
  EXPECT_EQ(error_of(wheel, {.binaries = 1, .gpu_targets = {"sm_90"}}, cuda_), "no error");
  EXPECT_EQ(error_of(wheel, {.binaries = 1, .links_gpu = true}, cuda_), "no error");
}

TEST_F(ExpectationsTest, AModuleForAnotherPythonIsRefusedUnlessIgnored) {
  const wheel::Wheel wheel = open_wheel({{"a.cpython-311-x86_64-linux-gnu.so", sample_library()}});
  EXPECT_TRUE(contains(error_of(wheel, {.binaries = 1}), "which is for another Python"));
  EXPECT_EQ(error_of(wheel, {.binaries = 1}, {.ignore = {"a.*"}}), "no error");
}

TEST_F(ExpectationsTest, NotesWhetherLibstdcxxIsNeeded) {
  const auto needs_it = [&](const std::string& library) {
    const wheel::Wheel wheel = open_wheel({{"a.so", sample_library({library})}});
    return check_against_build(wheel, {.binaries = 1}, {}).needs_libstdcxx;
  };
  EXPECT_TRUE(needs_it("libstdc++.so.6"));
  EXPECT_FALSE(needs_it("libc.so.6"));
}

}  // namespace
}  // namespace felloe::repair
