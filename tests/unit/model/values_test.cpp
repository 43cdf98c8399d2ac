#include <gtest/gtest.h>

#include "error_message.hpp"
#include "model/build_id.hpp"

namespace felloe {
namespace {

Target target(std::string_view tag) {
  return Target::from_tag(tag).value();
}

Variant variant(std::string_view accelerator, const Strings& labels) {
  return {.target = target("manylinux_2_28_x86_64"),
          .accelerator = Accelerator::from_name(accelerator).value(),
          .platform_label = "manylinux_2_28_x86_64",
          .labels = labels};
}

TEST(Series, ComparesNumbersAndNotText) {
  EXPECT_LT(Series::parse("3.9").value(), Series::parse("3.10").value());
}

TEST(Series, NeedsExactlyTwoNumbers) {
  for (const char* text : {"", "3", "3.", "3.12.1", "3.x", "-3.1", "3.99999999999"})
    EXPECT_FALSE(Series::parse(text)) << text;
}

TEST(Target, PrintsTheTagThatItWasParsedFrom) {
  for (const char* tag : {"manylinux_2_28_x86_64", "musllinux_1_2_aarch64", "linux_ppc64le",
                          "linux_ppc64", "win_amd64", "win32", "win_arm64"})
    EXPECT_EQ(target(tag).tag(), tag);
}

TEST(Target, AnAliasIsTheSameTarget) {
  EXPECT_EQ(target("manylinux2014_x86_64"), target("manylinux_2_17_x86_64"));
}

TEST(Target, AnUnknownSystemIsNotTakenForLinux) {
  for (const char* tag : {"ios_13_0_arm64_iphoneos", "any", "manylinux_2_28", "linux_vax"})
    EXPECT_FALSE(Target::from_tag(tag)) << tag;
}

TEST(Target, OnlyManylinuxPromisesAGlibc) {
  EXPECT_EQ(target("manylinux_2_28_x86_64").oldest_glibc(), (Series{2, 28}));
  for (const char* tag : {"musllinux_1_2_x86_64", "linux_x86_64", "win_amd64"})
    EXPECT_FALSE(target(tag).oldest_glibc()) << tag;
}

TEST(Target, OnlyThePlainLinuxTagIsNotPortable) {
  EXPECT_FALSE(target("linux_x86_64").is_portable());
  EXPECT_TRUE(target("musllinux_1_2_x86_64").is_portable());
  EXPECT_TRUE(target("win32").is_portable());
}

TEST(Interpreter, FreeThreadingShowsInTheAbiTagAlone) {
  const Interpreter python = Interpreter::from_name("3.13t").value();
  EXPECT_EQ(python.name(), "3.13t");
  EXPECT_EQ(python.python_tag(), "cp313");
  EXPECT_EQ(python.abi_tag(), "cp313t");
}

TEST(Interpreter, BadJsonIsRefused) {
  EXPECT_EQ(error_message([] { Json("three").get<Interpreter>(); }),
            "error: \"three\" is not a version of Python\n");
}

TEST(Accelerator, APatchNumberOnlyNamesTheBuild) {
  const Accelerator cuda = Accelerator::from_name("cuda12.9.1").value();
  EXPECT_EQ(cuda.name(), "cuda12.9.1");
  EXPECT_EQ(cuda.version, (Series{12, 9}));
}

TEST(Accelerator, AGpuNeedsAVersion) {
  for (const char* name : {"cuda", "cuda12", "rocm6.x", "tpu1.0", "cuda1.2.3.4"})
    EXPECT_FALSE(Accelerator::from_name(name)) << name;
}

TEST(Variant, TheChannelIsNamedAfterTheAccelerator) {
  EXPECT_EQ(variant("cpu", {}).default_channel(), "cpu");
  EXPECT_EQ(variant("cuda12.9", {"cuda12.9"}).default_channel(), "cu129");
  EXPECT_EQ(variant("rocm6.4", {"rocm6.4"}).default_channel(), "rocm6.4");
}

TEST(Variant, OtherAxesFollowTheAcceleratorInTheChannel) {
  EXPECT_EQ(variant("cuda12.9", {"x86-64-v3", "cuda12.9"}).default_channel(), "cu129-x86-64-v3");
}

TEST(BuildId, JoinsThePythonThePlatformAndTheLabels) {
  const BuildId id{{.version = {3, 12}}, variant("cuda12.9", {"cuda12.9", "avx2"})};
  EXPECT_EQ(id.text(), "cp312-manylinux_2_28_x86_64-cuda12.9-avx2");
}

TEST(BuildId, LabelsWithDashesSurviveJson) {
  const BuildId id{{.version = {3, 14}, .free_threaded = true}, variant("cpu", {"x86-64-v3", "a"})};
  EXPECT_EQ(Json(id).get<BuildId>(), id);
}

}  // namespace
}  // namespace felloe
