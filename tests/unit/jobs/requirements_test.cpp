#include "jobs/requirements.hpp"

#include <gtest/gtest.h>

namespace felloe::jobs {
namespace {

TEST(Requirements, ARequestForPinsHoldsNoPathOrUrl) {
  EXPECT_EQ(named_requirements({{.text = "six>=1", .name = "six"},
                                {.text = "-i https://example.org/simple", .is_option = true},
                                {.text = "six<2", .is_constraint = true, .name = "six"},
                                {.text = ".", .location = "/project"},
                                {.text = "six>=1", .name = "six"}}),
            Strings{"six>=1"});
}

TEST(Requirements, AnyEntryButAPackageMayNameAFileOfTheProject) {
  for (const char* entry :
       {".", "tools/helper", "-e .", "-r a.in", "a.txt", "a-1-py3-none-any.whl"})
    EXPECT_TRUE(may_name_project_files(entry)) << entry;
  for (const char* entry : {"six", "six[a]>=1; os_name == 'nt'", "six @ https://example.org/a.whl"})
    EXPECT_FALSE(may_name_project_files(entry)) << entry;
}

TEST(Requirements, AUrlIsAPathOrIsFixedByItsHash) {
  EXPECT_EQ(Origin::of_url("file:///a%20b/c#subdirectory=d").path, fs::path("/a b/c"));
  EXPECT_FALSE(Origin::of_url("https://example.org/a.whl").is_fixed);
  EXPECT_TRUE(Origin::of_url("https://example.org/a.whl#sha256=00").is_fixed);
}

}  // namespace
}  // namespace felloe::jobs
