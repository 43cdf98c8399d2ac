#include "linkage/elf/policy.hpp"

#include <gtest/gtest.h>

#include "error_message.hpp"
#include "linkage/elf/demands.hpp"

namespace felloe::linkage {
namespace {

TEST(Policy, IsFoundByItsAlias) {
  EXPECT_EQ(policy_for("manylinux2014_aarch64").tag(), "manylinux_2_17_aarch64");
}

TEST(Policy, ListsTheChoicesForATagWithoutOne) {
  const std::string message = error_message([] { policy_for("musllinux_1_9_x86_64"); });
  EXPECT_TRUE(contains(message, "choose from musllinux_1_1_x86_64, musllinux_1_2_x86_64"));
}

TEST(Policy, StartsLaterOnANewerArchitecture) {
  EXPECT_EQ(policies_for(linux_target(Arch::x86_64)).front().libc_version().text(), "2.5");
  EXPECT_EQ(policies_for(linux_target(Arch::riscv64)).front().libc_version().text(), "2.31");
}

TEST(Policy, AllowsVersionsUpToItsOwn) {
  const Policy policy = policy_for("manylinux_2_17_x86_64");
  EXPECT_TRUE(policy.allows_version("GLIBC_2.14"));
  EXPECT_FALSE(policy.allows_version("GLIBC_2.18"));
}

TEST(Policy, AllowsVersionsOfAFamilyThatItDoesNotGovern) {
  EXPECT_TRUE(policy_for("manylinux1_x86_64").allows_version("OPENSSL_3.0.0"));
}

TEST(Policy, AllowsALibraryFromThePolicyThatAddsIt) {
  EXPECT_FALSE(policy_for("manylinux_2_17_x86_64").allows_library("libmvec.so.1"));
  EXPECT_TRUE(policy_for("manylinux_2_28_x86_64").allows_library("libmvec.so.1"));
}

TEST(Policy, AllowsOnlyTheLoaderOfItsArchitecture) {
  EXPECT_TRUE(policy_for("manylinux_2_28_x86_64").allows_library("ld-linux-x86-64.so.2"));
  EXPECT_FALSE(policy_for("manylinux_2_28_aarch64").allows_library("ld-linux-x86-64.so.2"));
}

TEST(Policy, ForbidsSomeSymbolsForAWhileAndOthersForEver) {
  EXPECT_FALSE(policy_for("manylinux_2_28_x86_64").allows_symbol("libz.so.1", "uncompress2"));
  EXPECT_TRUE(policy_for("manylinux_2_41_x86_64").allows_symbol("libz.so.1", "uncompress2"));
  EXPECT_FALSE(policy_for("manylinux_2_41_x86_64").allows_symbol("libz.so.1", "zcalloc"));
}

TEST(Policy, PromisesNoCppRuntimeUnderMusl) {
  const Policy policy = policy_for("musllinux_1_2_x86_64");
  EXPECT_TRUE(policy.allows_library("libm.so"));
  EXPECT_FALSE(policy.allows_library("libstdc++.so.6"));
}

TEST(OldestPolicy, IsTheNewestMuslUnlessAnOlderOneIsClaimed) {
  const Target musl = linux_target(Arch::x86_64, Libc::musl);
  EXPECT_EQ(oldest_policy({}, musl, {}).value().tag(), "musllinux_1_2_x86_64");
  EXPECT_EQ(oldest_policy({}, musl, {"musllinux_1_1_x86_64"}).value().tag(),
            "musllinux_1_1_x86_64");
}

TEST(OldestPolicy, IsNoneForADemandThatNoneMeets) {
  EXPECT_FALSE(oldest_policy({Demand{.rank = no_policy}}, linux_target(Arch::x86_64), {}));
}

}  // namespace
}  // namespace felloe::linkage
