#include "tools/pins.hpp"

#include <gtest/gtest.h>

#include "error_message.hpp"
#include "store/cache.hpp"
#include "temporary_cache.hpp"

namespace felloe::tools {
namespace {

class PinsTest : public testing::Test {
 protected:
  // Each solve gives a newer version, so a result shows which solve it came from.
  Strings get(const PinSources& sources, const std::string& request = "python 3.12: six") {
    return Pins(sources).get(request, [&] { return Strings{fmt::format("six=={}", ++solves_)}; });
  }
  static PinSources project(std::string_view name) {
    return {.choices = cache_entry("choices", name)};
  }
  PinSources locked(const PinTable& pins) const {
    PinSources sources = project("locked");
    sources.lock_file = cache_.path("felloe.lock");
    write_lock(sources.lock_file, pins);
    return sources;
  }

  TemporaryCache cache_;
  int solves_ = 0;
};

TEST_F(PinsTest, AProjectKeepsItsFirstChoice) {
  get(project("a"));
  EXPECT_EQ(get(project("a")), Strings{"six==1"});
  EXPECT_EQ(get(project("b")), Strings{"six==2"});
}

TEST_F(PinsTest, AChoiceBelongsToItsIndexes) {
  PinSources other = project("a");
  other.indexes = "other";
  get(project("a"));
  EXPECT_EQ(get(other), Strings{"six==2"});
  EXPECT_EQ(get(project("a")), Strings{"six==1"});
}

TEST_F(PinsTest, ALockTellsSettingsApartAndServesThoseThatItDoesNotName) {
  const PythonRequest gpu{"cp312", {"six --hash=1"}, "--index-url https://example.org/gpu"};
  const PythonRequest cpu{"cp312", {"six --hash=1"}, "--index-url https://example.org/cpu"};
  EXPECT_FALSE(contains(gpu.text(), "example"));
  Pins pins(locked({{gpu.text(), {"six==7"}}, {"python cp312: six    --hash=1", {"six==8"}}}));
  EXPECT_EQ(pins.get_python(gpu, {}), Strings{"six==7"});
  EXPECT_EQ(pins.get_python(cpu, {}), Strings{"six==8"});
}

TEST_F(PinsTest, ANewProjectReusesARecentCondaChoiceUnlessItRefreshes) {
  get(project("a"), "conda linux-64: six");
  EXPECT_EQ(get(project("b"), "conda linux-64: six"), Strings{"six==1"});
  PinSources refreshing = project("c");
  refreshing.refresh = true;
  EXPECT_EQ(get(refreshing, "conda linux-64: six"), Strings{"six==2"});
}

TEST_F(PinsTest, TheLockFileComesBeforeAKeptChoice) {
  get(project("locked"));
  EXPECT_EQ(get(locked({{"python 3.12: six", {"six==0"}}})), Strings{"six==0"});
}

TEST_F(PinsTest, ARequestThatTheLockLacksIsSolvedOnlyWhileLocking) {
  PinSources sources = locked({});
  EXPECT_TRUE(contains(error_message([&] { get(sources); }), "run `felloe lock`"));
  sources.locking = true;
  EXPECT_EQ(get(sources), Strings{"six==1"});
}

TEST_F(PinsTest, NothingIsSolvedOffline) {
  PinSources sources = project("a");
  sources.offline = true;
  EXPECT_THROW(get(sources), Error);
  EXPECT_EQ(solves_, 0);
}

TEST_F(PinsTest, ALockFileOfANewerFormatIsRefused) {
  write_file(cache_.path("new.lock"), R"({"format": 2, "pins": {}})");
  EXPECT_TRUE(contains(error_message([&] { read_lock(cache_.path("new.lock")); }), "newer felloe"));
}

}  // namespace
}  // namespace felloe::tools
