#include "audit/audit.hpp"
#include "linkage/sample_binaries.hpp"
#include "sample_wheel.hpp"

namespace felloe::audit {
namespace {

class AuditTest : public SampleWheelTest {
 protected:
  Audit audit(const std::map<std::string, std::string>& members,
              const std::string& platform) const {
    return audit_wheel(open_wheel(members, "cp312-cp312-" + platform),
                       {.search = {.library_path = {at("lib")}, .sysroot = at("")},
                        .windows = {.dll_path = {at("lib")}}});
  }

  static Strings finding_ids(const Audit& result) {
    Strings ids;
    for (const linkage::Finding& finding : result.assessment.findings) ids.push_back(finding.id);
    return ids;
  }
};

TEST_F(AuditTest, TellsTheTagNowFromTheTagAfterARepair) {
  write_file(at("lib/liba.so"), SampleElf{}.bytes());
  const Audit result =
      audit({{"core.so", SampleElf{.needed = {"liba.so"}}.bytes()}}, "linux_x86_64");
  EXPECT_EQ(result.assessment.tag, "linux_x86_64");
  EXPECT_EQ(result.assessment.repaired_tag, "manylinux_2_5_x86_64");
}

TEST_F(AuditTest, FindsATagThatPromisesTooMuchAndPutsErrorsFirst) {
  const SampleElf module{.needed = {"libc.so.6"}, .rpath = "/build", .glibc_version = "GLIBC_2.28"};
  const Audit result = audit({{"core.so", module.bytes()}}, "manylinux2014_x86_64");
  EXPECT_EQ(finding_ids(result), (Strings{"wrong-tag", "build-path"}));
  EXPECT_EQ(to_json(result).at("blockers").at(0).at("blocks").text(), "manylinux_2_27_x86_64");
}

TEST_F(AuditTest, TakesABinaryForAnotherProcessorAsData) {
  const Audit result = audit(
      {{"core.abi3.so", SampleElf{}.bytes()}, {"libarm.so", SampleElf{.machine = 183}.bytes()}},
      "linux_x86_64");
  EXPECT_EQ(result.binaries.size(), 1U);
  EXPECT_EQ(finding_ids(result), Strings{"not-audited"});
}

TEST_F(AuditTest, HasARealArchitectureForWindowsAndPrintsItsTag) {
  const Audit result = audit({{"core.pyd", SamplePe{}.bytes()}}, "win_amd64");
  EXPECT_EQ(result.target.arch, Arch::x86_64);
  EXPECT_EQ(to_json(result).at("architecture").text(), "win_amd64");
  EXPECT_TRUE(to_json(result).at("libc").is_null());
}

TEST_F(AuditTest, ListsADllOnceHoweverItIsSpelled) {
  const SamplePe module{.imports = {"KERNEL32.dll", "kernel32"}};
  const Audit result = audit({{"core.pyd", module.bytes()}}, "win_amd64");
  ASSERT_EQ(result.needs.size(), 1U);
  EXPECT_EQ(result.needs[0].name, "kernel32.dll");
}

TEST_F(AuditTest, WarnsOfADllThatWindowsWouldNotFind) {
  const Audit result = audit({{"demo/core.pyd", SamplePe{.imports = {"a.dll"}}.bytes()},
                              {"libs/a.dll", SamplePe{}.bytes()}},
                             "win_amd64");
  EXPECT_EQ(finding_ids(result), Strings{"unreachable-library"});
}

TEST_F(AuditTest, GivesEveryByteOneKind) {
  const Space space =
      audit({{"core.pyd", SamplePe{}.bytes()}, {"a.py", "x = 1"}}, "win_amd64").space;
  std::uint64_t sum = 0;
  for (const auto& [kind, bytes] : space.kinds) sum += bytes;
  EXPECT_EQ(sum, space.unpacked);
  EXPECT_EQ(space.kinds.front().first, "data in binaries");
}

}  // namespace
}  // namespace felloe::audit
