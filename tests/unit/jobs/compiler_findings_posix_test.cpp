#include <gtest/gtest.h>

#include "jobs/code_findings.hpp"
#include "jobs/failed_extensions.hpp"

namespace felloe::jobs {
namespace {

using namespace std::string_view_literals;
using wrapper::FailedCall;
using wrapper::MadeFile;
using wrapper::Product;

Unit unit(const std::string& source, Strings cpu_flags = {}, bool is_in_archive = false) {
  return {source, "cc", {.cpu_flags = std::move(cpu_flags)}, is_in_archive};
}

class CodeFindingsTest : public testing::Test {
 protected:
  // Each finding as "RULE LEVEL PATH".
  Strings judge(const std::vector<CompiledBinary>& binaries, bool are_dependencies = false) const {
    const auto macros = [](const fs::path&, const Strings& flags) {
      Strings names{"__SSE2__"};
      if (has(flags, "-mavx") || has(flags, "-march=x86-64-v3")) names.emplace_back("__AVX__");
      if (has(flags, "-msse4.2")) names.emplace_back("__SSE4_2__");
      if (has(flags, "-maes")) names.emplace_back("__AES__");
      return names;
    };
    Strings lines;
    for (const auto& finding : judge_code({settings, binaries, macros, are_dependencies})) {
      lines.push_back(
          fmt::format("{} {} {}", finding.rule, scan::level_name(finding.level), finding.path));
    }
    return lines;
  }

  toolchain::Settings settings{.target = *Target::from_tag("manylinux_2_28_x86_64")};
  const CompiledBinary with_avx{.name = "fast", .units = {unit("a.c", {"-mavx"})}};
};

TEST_F(CodeFindingsTest, OnlyAWheelThatNeedsAvxThroughoutIsRefused) {
  EXPECT_EQ(judge({with_avx}), Strings{"FE7002 error fast"});
  EXPECT_EQ(judge({with_avx}, true), Strings{"FE7002 warning fast"});
  EXPECT_EQ(judge({with_avx, {.name = "other", .units = {unit("b.c")}}}),
            Strings{"FE7002 warning fast"});
  EXPECT_EQ(judge({{.name = "m", .units = {unit("a.c", {"-msse4.2"}), unit("b.c", {}, true)}}}),
            Strings{"FE7002 warning m"});
  EXPECT_EQ(judge({{.name = "m", .units = {unit("a.c", {"-m64", "-maes"})}}}), Strings{});
}

TEST_F(CodeFindingsTest, APlainTwinALevelOrASiteBuildAllowsTheFlag) {
  EXPECT_EQ(judge({with_avx, {.name = "plain", .units = {unit("a.c")}}}), Strings{});
  settings.code.cpu_level = recipe::CpuLevel::v3;
  EXPECT_EQ(judge({with_avx}), Strings{});
  settings = {.target = *Target::from_tag("linux_x86_64")};
  EXPECT_EQ(judge({with_avx}), Strings{});
}

TEST_F(CodeFindingsTest, OneUnoptimisedFileAmongOthersIsLeftAlone) {
  const Unit slow{.source = "slow.c", .code = {.is_unoptimised = true}};
  EXPECT_EQ(judge({{.name = "m", .units = {slow, unit("a.c")}}}), Strings{});
  EXPECT_EQ(judge({{.name = "m", .units = {slow, slow, unit("a.c")}}}),
            Strings{"FE7004 warning m"});
}

TEST(Cpuid, IsToldFromADisplacement) {
  EXPECT_TRUE(has_cpuid(ByteView("\x31\xc0\x0f\xa2\x85\xc0"sv)));
  EXPECT_FALSE(has_cpuid(ByteView("\xe8\x0f\xa2\xff\xff\xe8\x0f\xa2\x01\x00\x0f\xa2"sv)));
}

TEST(BinaryTracer, FollowsWhatIsShippedAndNothingElse) {
  const ByteView stripped("other bytes"sv);
  BinaryTracer tracer({
      {.path = "/w/probe", .fingerprint = "p", .product = Product::program, .sources = {"probe.c"}},
      {.path = "/w/a.o", .fingerprint = "old", .sources = {"old.c"}},
      {.path = "/w/a.o", .fingerprint = "a", .sources = {"a.c"}},
      {.path = "/w/b.o", .fingerprint = "b", .sources = {"b.c"}},
      {.path = "/w/libx.so.1", .fingerprint = "x", .product = Product::library, .sources = {"x.c"}},
      {.path = "/w/libcore.so",
       .fingerprint = "core",
       .product = Product::library,
       .linked = {{"a.o", "a"}, {"b.o", "b", true}, {"libx.so", "x"}}},
  });
  tracer.add_linked("demo/core.abi3.so", stripped);
  tracer.add_linked("demo/ready_made.so", stripped);

  Strings lines;
  for (const CompiledBinary& binary : tracer.binaries()) {
    lines.push_back(binary.name);
    for (const Unit& part : binary.units)
      lines.back() += fmt::format(" {}{}", part.source, part.is_in_archive ? "*" : "");
  }
  EXPECT_EQ(lines, (Strings{"demo/core.abi3.so a.c b.c*", "libx.so.1 x.c", "demo/ready_made.so"}));
}

Strings failed(const FailedCall& call, const std::vector<MadeFile>& made = {}) {
  const auto read_original = [](const fs::path& file) -> std::optional<std::string> {
    if (file == "/w/source/part.c") return "int part;";
    if (file == "/w/source/check.c") return "int main(void) {}";
    return std::nullopt;
  };
  Strings messages;
  for (const auto& finding :
       find_failed_extensions({call}, made, {"/w", "/w/source", read_original}))
    messages.push_back(finding.message);
  return messages;
}

TEST(FailedExtensions, AreToldFromChecks) {
  const auto counts = [](const fs::path& source, const fs::path& output) {
    return !failed({Product::object, {source}, output}).empty();
  };
  EXPECT_TRUE(counts("/w/source/part.c", "/w/source/build/part.o"));
  EXPECT_FALSE(counts("/w/source/part.c", "/w/tmp/x/part.o"));
  EXPECT_FALSE(counts("/w/source/part.c", "/dev/null"));
  EXPECT_FALSE(counts("/w/source/check.c", "/w/source/build/check.o"));
  EXPECT_FALSE(counts("/w/source/written.c", "/w/source/build/written.o"));

  FailedCall generated{Product::object, {"/w/tmp/x/m.c"}, "/w/tmp/x/m.o", false, "m"};
  EXPECT_EQ(failed(generated).size(), 1U);
  generated.is_check = true;
  EXPECT_EQ(failed(generated), Strings{});
}

TEST(FailedExtensions, OnlyALaterSuccessMakesUpForAFailure) {
  const FailedCall link{.product = Product::library,
                        .output = "/w/source/m.so",
                        .diagnostics = "/tools/bin/ld: cannot find -lx\ncollect2: error: ld failed",
                        .ended = 5};
  EXPECT_EQ(failed(link, {{.path = link.output, .ended = 4}}),
            Strings{"the build went on without m.so, which failed to link: ld: cannot find -lx"});
  EXPECT_EQ(failed(link, {{.path = link.output, .ended = 6}}), Strings{});
}

}  // namespace
}  // namespace felloe::jobs
