#include <gtest/gtest.h>

#include "base/file.hpp"
#include "toolchain/cargo_settings.hpp"

namespace felloe::toolchain {
namespace {

TEST(CargoSettings, OnlyWhereCratesComeFromIsPassedOn) {
  const TempDir home;
  write_file(home.path() / ".cargo/config.toml", R"(
    source.here.directory = "vendor"
    registries.my-own = { index = "sparse+https://example.org/", token = "from-the-file" }
    registry.token = "for-publishing"
    net.retry = 5
    build.rustflags = ["-Ctarget-cpu=native"]
  )");
  const CargoSettings settings = read_cargo_settings(
      {{"HOME", home.path()}, {"CARGO_NET_RETRY", "7"}, {"CARGO_BUILD_TARGET", "other"}});
  EXPECT_EQ(settings.sources,
            fmt::format("[source.\"here\"]\n\"directory\" = \"{}\"\n", home.path() / "vendor"));
  EXPECT_EQ(settings.variables,
            (Variables{{"CARGO_NET_RETRY", "7"},
                       {"CARGO_REGISTRIES_MY_OWN_INDEX", "sparse+https://example.org/"},
                       {"CARGO_REGISTRIES_MY_OWN_TOKEN", "from-the-file"}}));
}

TEST(CargoSettings, BuildSettingsAboveAJobIntrude) {
  const TempDir top;
  write_file(top.path() / ".cargo/config.toml", "build.rustflags = ['-g']");
  write_file(top.path() / "cache/.cargo/config.toml", "net.retry = 5");
  EXPECT_EQ(intruding_cargo_files(top.path() / "cache/job"),
            std::vector<fs::path>{top.path() / ".cargo/config.toml"});
}

}  // namespace
}  // namespace felloe::toolchain
