#include "report/summary.hpp"

#include <gtest/gtest.h>

#include "base/file.hpp"

namespace felloe::report {
namespace {

RunSummary summary_of(const RunRecord& record) {
  const TempDir folder;
  write_file(run_record_path(folder.path()), pretty_json(record));
  return summarize_run(folder.path());
}

TEST(RunSummary, TheRuntimeNamesOnlyTheLibrariesThatItHas) {
  EXPECT_EQ(runtime_text({.glibc = "2.28", .glibcxx = "3.4.24"}), "glibc 2.28, GLIBCXX_3.4.24");
  EXPECT_EQ(runtime_text({.python = "3.12.1"}), "");
}

TEST(RunSummary, CountsReusedJobsAndCacheHits) {
  const RunSummary run = summary_of(
      {.jobs = {{.result = JobResult::cached}, {.result = JobResult::ran, .ccache = {{3, 1}}}}});
  EXPECT_EQ(run.reused_jobs(), "1 of 2 jobs");
  EXPECT_EQ(run.compiler_cache(), "75% of 4 compiles");
}

TEST(RunSummary, OnlyTheReasonOfAFailedBuildIsAnError) {
  const RunSummary run = summary_of({.builds = {{.result = Verdict::pending, .reason = "no GPU"},
                                                {.result = Verdict::failed, .reason = "broken"}}});
  EXPECT_EQ(run.outcome(), "1 failed, 1 pending");
  EXPECT_EQ(run.builds.at(0).remarks, Strings{"no GPU"});
  EXPECT_EQ(run.builds.at(1).error, "broken");
}

}  // namespace
}  // namespace felloe::report
