#include "linkage/graph_fixture.hpp"

namespace felloe::linkage {
namespace {

class DllSearch : public GraphTest {
 protected:
  DllSearch() { options_.windows.dll_path = {at("first"), at("second")}; }

  void resolve(const SamplePe& module, std::map<std::string, std::string> members = {}) {
    members["demo/core.pyd"] = module.bytes();
    resolve_wheel(members, "cp312-cp312-win_amd64");
  }
};

TEST_F(DllSearch, TakesTheFirstFolderThatHasTheName) {
  put("first/a.dll", SamplePe{});
  put("second/a.dll", SamplePe{});
  resolve({.imports = {"a.dll"}});
  EXPECT_EQ(place_of("a.dll"), "first/a.dll");
}

TEST_F(DllSearch, IgnoresLetterCaseAndAMissingExtension) {
  put("first/Zlib.DLL", SamplePe{});
  resolve({.imports = {"zLIB.dll", "ZLIB"}});
  EXPECT_EQ(place_of("ZLIB"), "first/Zlib.DLL");
  EXPECT_EQ(link("ZLIB").object, link("zLIB.dll").object);
}

TEST_F(DllSearch, PrefersTheWheelToTheMachine) {
  put("first/a.dll", SamplePe{});
  resolve({.imports = {"a.dll"}}, {{"libs/A.dll", SamplePe{}.bytes()}});
  EXPECT_EQ(place_of("a.dll"), "libs/A.dll");
}

TEST_F(DllSearch, PrefersTheCopyBesideTheFileThatAsks) {
  resolve({.imports = {"z.dll"}},
          {{"demo/core/z.dll", SamplePe{}.bytes()}, {"demo/z.dll", SamplePe{}.bytes()}});
  EXPECT_EQ(place_of("z.dll"), "demo/z.dll");
}

TEST_F(DllSearch, PassesOverAnotherProcessorAndSaysSo) {
  put("first/a.dll", SamplePe{.machine = 0xaa64});
  resolve({.imports = {"a.dll"}});
  EXPECT_EQ(place_of("a.dll"), "missing");
  EXPECT_TRUE(link("a.dll").remark.ends_with("is for win_arm64"));
}

TEST_F(DllSearch, TakesTheNewestVisualCppRuntime) {
  put("first/msvcp140.dll", SamplePe{.linker_minor = 20});
  put("second/msvcp140.dll", SamplePe{.linker_minor = 40});
  resolve({.imports = {"msvcp140.dll"}});
  EXPECT_EQ(place_of("msvcp140.dll"), "second/msvcp140.dll");
}

TEST_F(DllSearch, LeavesWindowsPythonAndDriversAlone) {
  put("first/python312.dll", SamplePe{});
  resolve({.imports = {"KERNEL32.dll", "api-ms-win-crt-math-l1-1-0.dll", "python312.dll",
                       "nvcuda.dll"}});
  EXPECT_EQ(place_of("KERNEL32.dll"), "system");
  EXPECT_EQ(place_of("api-ms-win-crt-math-l1-1-0.dll"), "system");
  EXPECT_EQ(place_of("python312.dll"), "system");
  EXPECT_EQ(place_of("nvcuda.dll"), "driver");
}

TEST_F(DllSearch, FollowsDelayImportsAndForwardedExports) {
  put("first/late.dll", SamplePe{});
  put("first/real.dll", SamplePe{});
  resolve({.delay_imports = {"late.dll"}, .forwards_to = "real"});
  EXPECT_EQ(link("late.dll").kind, LinkKind::on_first_use);
  EXPECT_EQ(link("real.dll").kind, LinkKind::forwarded);
  EXPECT_EQ(graph_->shipped().size(), 3U);
}

TEST_F(DllSearch, ExcludesInAnyLetterCase) {
  put("first/cudart64_12.dll", SamplePe{});
  options_.search.exclude = {"CUDART*"};
  resolve({.imports = {"cudart64_12.dll"}});
  EXPECT_EQ(place_of("cudart64_12.dll"), "excluded");
}

TEST_F(DllSearch, BundlesNothingForAnotherDistribution) {
  put("first/b.dll", SamplePe{});
  install_other("other/a.dll", SamplePe{.imports = {"b.dll"}}.bytes());
  resolve({.imports = {"a.dll"}});
  EXPECT_EQ(place_of("a.dll"), "other/a.dll");
  EXPECT_EQ(graph_->shipped().size(), 1U);
}

TEST_F(DllSearch, SearchesBinBesideLibFirstForABuild) {
  put("first/a.dll", SamplePe{});
  put("prefix/bin/a.dll", SamplePe{});
  options_.search.library_path = {at("prefix/lib")};
  options_.windows.search_build_folders = true;
  resolve({.imports = {"a.dll"}});
  EXPECT_EQ(place_of("a.dll"), "prefix/bin/a.dll");
}

TEST_F(DllSearch, DoesNotSearchBinBesideLibUnasked) {
  put("prefix/bin/a.dll", SamplePe{});
  options_.search.library_path = {at("prefix/lib")};
  resolve({.imports = {"a.dll"}});
  EXPECT_EQ(place_of("a.dll"), "missing");
}

}  // namespace
}  // namespace felloe::linkage
