#include "jobs/kept_layer.hpp"

#include <gtest/gtest.h>

namespace felloe::jobs {
namespace {

std::string digest_after(const std::string& name) {
  store::Tree tree{{"install.sh", {.content = "1"}},
                   {"module.c", {.content = "2"}},
                   {".git/HEAD", {.content = "3"}}};
  if (!name.empty()) tree[name].content = "changed";
  return digest_as_read(tree, {"install.sh"});
}

TEST(DigestAsRead, ChangesWithAFileThatWasReadAndWithANewName) {
  EXPECT_NE(digest_after("install.sh"), digest_after(""));
  EXPECT_NE(digest_after("new.patch"), digest_after(""));
}

TEST(DigestAsRead, StaysWithOtherContentAndWithGitsOwnFiles) {
  for (const char* name : {"module.c", ".git/HEAD", ".git/refs/tags/new"})
    EXPECT_EQ(digest_after(name), digest_after("")) << name;
}

}  // namespace
}  // namespace felloe::jobs
