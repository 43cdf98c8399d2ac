#include <gtest/gtest.h>

#include "engine/slurm_commands.hpp"

namespace felloe::engine::slurm {
namespace {

TEST(SlurmJobId, KeepsItsCluster) {
  EXPECT_EQ(JobId::parse("17;gpu\n"), (JobId{"17", "gpu"}));
  EXPECT_EQ(JobId::parse("17\n").text(), "17");
  EXPECT_TRUE(JobId::parse("").number.empty());
}

TEST(SlurmStatus, OnlyALimitOnTheJobItselfIsFinal) {
  for (const char* reason : {"QOSMaxWallDurationPerJobLimit", "QOSMaxGRESPerJob", "QOSMinGRES",
                             "AssocMaxCpuPerJobLimit", "launch failed requeued held"})
    EXPECT_TRUE((Status{"PENDING", reason}.can_never_start())) << reason;
  for (const char* reason : {"Priority", "Resources", "QOSMaxJobsPerUserLimit", "QOSGrpCpuLimit",
                             "QOSMaxCpuPerUserLimit", "JobHeldUser"})
    EXPECT_FALSE((Status{"PENDING", reason}.can_never_start())) << reason;
}

}  // namespace
}  // namespace felloe::engine::slurm
