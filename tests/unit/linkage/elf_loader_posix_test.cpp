#include "linkage/graph_fixture.hpp"

namespace felloe::linkage {
namespace {

class ElfLoader : public GraphTest {
 protected:
  void resolve(const SampleElf& module, std::map<std::string, std::string> members = {}) {
    members["demo/core.so"] = module.bytes();
    resolve_wheel(members, "cp312-cp312-linux_x86_64");
  }

  // Each folder gets a build of its own.
  void put_in(const Strings& folders, const std::string& name) const {
    for (const std::string& folder : folders) put(folder + "/" + name, SampleElf{.mark = folder});
  }

  const std::string musl_ = "libc.musl-x86_64.so.1";
};

TEST_F(ElfLoader, SearchesAnRpathBeforeTheLibraryPath) {
  put_in({"own", "user"}, "liba.so");
  options_.search.library_path = {"/user"};
  resolve({.needed = {"liba.so"}, .rpath = "/own"});
  EXPECT_EQ(place_of("liba.so"), "own/liba.so");
}

TEST_F(ElfLoader, SearchesTheLibraryPathBeforeARunpath) {
  put_in({"own", "user"}, "liba.so");
  options_.search.library_path = {"/user"};
  resolve({.needed = {"liba.so"}, .runpath = "/own"});
  EXPECT_EQ(place_of("liba.so"), "user/liba.so");
}

TEST_F(ElfLoader, IgnoresAnRpathBesideARunpath) {
  put_in({"old"}, "liba.so");
  resolve({.needed = {"liba.so"}, .rpath = "/old", .runpath = "/new"});
  EXPECT_EQ(place_of("liba.so"), "missing");
}

TEST_F(ElfLoader, SearchesTheSystemsFoldersLast) {
  put_in({"own", "usr/lib"}, "liba.so");
  put_in({"usr/lib"}, "libb.so");
  resolve({.needed = {"liba.so", "libb.so"}, .runpath = "/own"});
  EXPECT_EQ(place_of("liba.so"), "own/liba.so");
  EXPECT_EQ(place_of("libb.so"), "usr/lib/libb.so");
}

TEST_F(ElfLoader, ReadsTheFoldersThatLdSoConfIncludes) {
  write_file(at("etc/ld.so.conf"), "include ld.so.conf.d/*.conf\n");
  write_file(at("etc/ld.so.conf.d/vendor.conf"), "/vendor # a comment\n");
  put_in({"vendor", "usr/lib"}, "liba.so");
  resolve({.needed = {"liba.so"}});
  EXPECT_EQ(place_of("liba.so"), "vendor/liba.so");
}

TEST_F(ElfLoader, PassesAnRpathOnToTheLibrariesBelow) {
  put("own/liba.so", SampleElf{.needed = {"libb.so"}});
  put_in({"own"}, "libb.so");
  resolve({.needed = {"liba.so"}, .rpath = "/own"});
  EXPECT_EQ(link("libb.so").via, Via::inherited);
}

TEST_F(ElfLoader, DoesNotPassOnARunpathAndSaysSo) {
  put("own/liba.so", SampleElf{.needed = {"libb.so"}});
  put_in({"own"}, "libb.so");
  resolve({.needed = {"liba.so"}, .runpath = "/own"});
  EXPECT_EQ(place_of("libb.so"), "missing");
  EXPECT_TRUE(contains(link("libb.so").remark, "not inherited past a RUNPATH"));
}

TEST_F(ElfLoader, CutsALibraryWithARunpathOffFromInheritedPaths) {
  put("own/liba.so", SampleElf{.needed = {"libb.so"}, .runpath = "/nowhere"});
  put_in({"own"}, "libb.so");
  resolve({.needed = {"liba.so"}, .rpath = "/own"});
  EXPECT_EQ(place_of("libb.so"), "missing");
}

TEST_F(ElfLoader, PassesOnARunpathUnderMusl) {
  put("own/liba.so", SampleElf{.needed = {"libb.so"}});
  put_in({"own"}, "libb.so");
  resolve({.needed = {"liba.so", musl_}, .runpath = "/own"});
  EXPECT_EQ(place_of("libb.so"), "own/libb.so");
}

TEST_F(ElfLoader, SearchesTheLibraryPathBeforeAnRpathUnderMusl) {
  put_in({"own", "user"}, "liba.so");
  options_.search.library_path = {"/user"};
  resolve({.needed = {"liba.so", musl_}, .rpath = "/own"});
  EXPECT_EQ(place_of("liba.so"), "user/liba.so");
}

TEST_F(ElfLoader, PassesOverALibraryForTheOtherCLibrary) {
  put("first/liba.so", SampleElf{.needed = {"libc.so.6"}});
  put("second/liba.so", SampleElf{.needed = {musl_}});
  resolve({.needed = {"liba.so", musl_}, .rpath = "/first:/second"});
  EXPECT_EQ(place_of("liba.so"), "second/liba.so");
}

TEST_F(ElfLoader, PassesOverALibraryForAnotherProcessor) {
  put("first/liba.so", SampleElf{.machine = 183});
  put_in({"second"}, "liba.so");
  resolve({.needed = {"liba.so"}, .rpath = "/first:/second"});
  EXPECT_EQ(place_of("liba.so"), "second/liba.so");
}

TEST_F(ElfLoader, FollowsOriginInsideTheWheel) {
  resolve({.needed = {"liba.so"}, .runpath = "${ORIGIN}/../libs"},
          {{"libs/liba.so", SampleElf{}.bytes()}});
  EXPECT_EQ(place_of("liba.so"), "libs/liba.so");
  EXPECT_EQ(link("liba.so").via, Via::own_path);
}

TEST_F(ElfLoader, CountsOriginFromWhereAMemberIsInstalled) {
  resolve({.needed = {"liba.so"}, .rpath = "$ORIGIN"},
          {{"demo-1.0.data/platlib/demo/liba.so", SampleElf{}.bytes()}});
  EXPECT_EQ(link("liba.so").via, Via::own_path);
}

TEST_F(ElfLoader, DoesNotFollowOriginThroughAFolderThatIsNotThere) {
  resolve({.needed = {"liba.so"}, .rpath = "$ORIGIN/absent/.."},
          {{"demo/liba.so", SampleElf{}.bytes()}});
  EXPECT_EQ(link("liba.so").via, Via::name);
}

TEST_F(ElfLoader, CountsOriginOfAnOutsideLibraryFromItsFolder) {
  put("own/liba.so", SampleElf{.needed = {"libb.so"}, .runpath = "$ORIGIN/private"});
  put_in({"own/private"}, "libb.so");
  resolve({.needed = {"liba.so"}, .runpath = "/own"});
  EXPECT_EQ(place_of("libb.so"), "own/private/libb.so");
}

TEST_F(ElfLoader, TakesALoadedLibraryBeforeItSearches) {
  put("own/liba.so", SampleElf{.needed = {"libb.so"}, .runpath = "/other"});
  put_in({"own", "other"}, "libb.so");
  resolve({.needed = {"liba.so", "libb.so"}, .runpath = "/own"});
  const Link& second = graph_->loads[0].objects[1].links.at(0);
  EXPECT_EQ(second.via, Via::loaded);
  EXPECT_EQ(second.object, link("libb.so").object);
}

TEST_F(ElfLoader, KnowsALoadedLibraryByItsSoname) {
  put("own/liba.so", SampleElf{.soname = "liba.so.1"});
  resolve({.needed = {"liba.so", "liba.so.1"}, .rpath = "/own"});
  EXPECT_EQ(place_of("liba.so.1"), "own/liba.so");
}

TEST_F(ElfLoader, IgnoresSonamesUnderMusl) {
  put("own/liba.so", SampleElf{.soname = "liba.so.1"});
  resolve({.needed = {"liba.so", "liba.so.1", musl_}, .rpath = "/own"});
  EXPECT_EQ(place_of("liba.so.1"), "missing");
}

TEST_F(ElfLoader, LetsOneNameMeanTwoFilesInTwoLoads) {
  put_in({"one", "two"}, "liba.so");
  resolve({.needed = {"liba.so"}, .rpath = "/one"},
          {{"demo/more.so", SampleElf{.needed = {"liba.so"}, .rpath = "/two"}.bytes()}});
  EXPECT_EQ(place_of("liba.so", 0), "one/liba.so");
  EXPECT_EQ(place_of("liba.so", 1), "two/liba.so");
}

TEST_F(ElfLoader, LoadsLibrariesThatNeedEachOtherOnce) {
  put("own/liba.so", SampleElf{.needed = {"libb.so"}});
  put("own/libb.so", SampleElf{.needed = {"liba.so"}});
  resolve({.needed = {"liba.so"}, .rpath = "/own"});
  EXPECT_EQ(graph_->shipped().size(), 3U);
}

TEST_F(ElfLoader, KnowsByNameWhatIsNeverBundled) {
  put_in({"own"}, "libz.so.1");
  resolve({.needed = {"libz.so.1", "libcuda.so.1", "libpython3.12.so.1.0"}, .rpath = "/own"});
  EXPECT_EQ(place_of("libz.so.1"), "system");
  EXPECT_EQ(place_of("libcuda.so.1"), "driver");
  EXPECT_EQ(place_of("libpython3.12.so.1.0"), "python");
}

TEST_F(ElfLoader, ExcludesByThePathOfTheFile) {
  put_in({"vendor"}, "liba.so");
  options_.search.exclude = {"*/vendor/*"};
  resolve({.needed = {"liba.so"}, .rpath = "/vendor"});
  EXPECT_EQ(place_of("liba.so"), "excluded");
}

TEST_F(ElfLoader, TakesNothingFromOutsideTheOrigins) {
  put_in({"host"}, "liba.so");
  options_.search.origins = {at("environment")};
  resolve({.needed = {"liba.so"}, .rpath = "/host"});
  EXPECT_TRUE(contains(link("liba.so").remark, "not part of the build's environment"));
}

TEST_F(ElfLoader, PrefersAnotherDistributionToTheMachine) {
  put_in({"own"}, "liba.so.1");
  install_other("other/liba.so.1.2", SampleElf{.soname = "liba.so.1"}.bytes());
  resolve({.needed = {"liba.so.1"}, .rpath = "/own"});
  EXPECT_EQ(place_of("liba.so.1"), "other/liba.so.1.2");
}

TEST_F(ElfLoader, DoesNotGuessBetweenTwoBuildsInTheWheel) {
  resolve({.needed = {"liba.so"}}, {{"one/liba.so", SampleElf{.mark = "1"}.bytes()},
                                    {"two/liba.so", SampleElf{.mark = "2"}.bytes()}});
  EXPECT_EQ(link("liba.so").remark, "no search path chooses among one/liba.so, two/liba.so");
}

}  // namespace
}  // namespace felloe::linkage
