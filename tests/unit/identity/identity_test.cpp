#include "identity/identity.hpp"

#include "error_message.hpp"
#include "sample_wheel.hpp"

namespace felloe::identity {
namespace {

class IdentityTest : public SampleWheelTest {
 protected:
  wheel::Wheel requiring(const std::string& requirement) const {
    return open_wheel({{"demo-1.0.dist-info/METADATA",
                        "Name: demo\nVersion: 1.0\nRequires-Dist: " + requirement + "\n"}});
  }
};

TEST_F(IdentityTest, ANightlyDateAndALabelEnterTheVersion) {
  wheel::Wheel wheel = open_wheel({});
  apply_identity(wheel, {.nightly = "2026-03-01", .local_version = "+cu129"});
  EXPECT_EQ(wheel.name().version, "1.0.dev20260301+cu129");
}

TEST_F(IdentityTest, ARequirementOfTheWheelItselfFollowsItsNewName) {
  wheel::Wheel wheel = requiring("demo[fast]");
  apply_identity(wheel, {.name = "demo-gpu"});
  EXPECT_EQ(wheel.metadata().get("Requires-Dist"), "demo-gpu[fast]");
}

TEST_F(IdentityTest, AReplacementKeepsTheOldExtras) {
  wheel::Wheel wheel = requiring("torch[opt]>=2");
  apply_identity(wheel, {.replace_requirements = {"torch -> torch-rocm==2.5"}});
  EXPECT_EQ(wheel.metadata().get("Requires-Dist"), "torch-rocm[opt]==2.5");
}

TEST_F(IdentityTest, APinBoundsARequirementOrAddsOne) {
  const auto pinned = [&](const std::string& requirement) {
    wheel::Wheel wheel = requiring(requirement);
    apply_identity(wheel, {.pinned_requirements = {"torch==2.9.*"}});
    return wheel.metadata().get_all("Requires-Dist");
  };
  EXPECT_EQ(pinned("Torch[opt]>=2"), Strings{"Torch[opt]==2.9.*"});
  EXPECT_EQ(pinned("numpy"), (Strings{"numpy", "torch==2.9.*"}));
  EXPECT_EQ(pinned("torch; extra == 'a'"), (Strings{"torch==2.9.*; extra == 'a'", "torch==2.9.*"}));
}

TEST_F(IdentityTest, ReplacingAMisspeltRequirementSuggestsTheRightOne) {
  wheel::Wheel wheel = requiring("numpy");
  const IdentityOptions options{.replace_requirements = {"nunpy>=2"}};
  EXPECT_TRUE(contains(error_message([&] { apply_identity(wheel, options); }), "mean numpy?"));
}

TEST_F(IdentityTest, RemovingAnAbsentRequirementIsAWarning) {
  wheel::Wheel wheel = requiring("numpy");
  EXPECT_EQ(apply_identity(wheel, {.remove_requirements = {"scipy"}}),
            Strings{"the wheel has no requirement scipy to remove"});
}

TEST_F(IdentityTest, RenamingWarnsOfCodeThatLooksUpTheOldName) {
  wheel::Wheel wheel = open_wheel({{"demo/__init__.py", "v = version('demo')"}});
  EXPECT_EQ(apply_identity(wheel, {.name = "other"}).size(), 1U);
}

TEST(CheckIdentity, RefusesALabelThatNoVersionCanHave) {
  EXPECT_THROW(check_identity({.local_version = "a..b"}), Error);
}

TEST(NightlyStamp, IsTheDayInUtc) {
  EXPECT_EQ(nightly_stamp(86399), "19700101");
  EXPECT_EQ(nightly_stamp(86400), "19700102");
}

}  // namespace
}  // namespace felloe::identity
