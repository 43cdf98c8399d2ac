#include "repair/built_libraries.hpp"

#include "error_message.hpp"
#include "sample_wheel.hpp"
#include "store/blobs.hpp"
#include "store/tree.hpp"

namespace felloe::repair {
namespace {

TEST(BuiltDataSources, AreTheRelativeEntriesThatNameNoLibrary) {
  const Strings include{"build/table.dat=demo/", "{scratch}/kernels", "build/table.dat=other/",
                        "{recipe}/notes",        "{prefix}/share",    "{toolkit}/lib/x.bc",
                        "{packages}/share",      "build/libx.so.1",   "libplugin*.so=demo/"};
  EXPECT_EQ(built_data_sources(Os::linux, include),
            (Strings{"build/table.dat", "{scratch}/kernels"}));
}

TEST(BuiltDataSources, GoByTheTargetsLibraryNames) {
  EXPECT_EQ(built_data_sources(Os::windows, {"bin/A.DLL", "liba.so"}), Strings{"liba.so"});
}

TEST(BuildFolders, NameASourceInPlaceAsTheWorkFoldersSource) {
  const BuildFolders folders{"/cache/work", "/home/demo", "/home/demo"};
  EXPECT_EQ(folders.name_of("/home/demo/build/"), "source/build");
  EXPECT_EQ(folders.name_of("/cache/work/scratch/a.so"), "scratch/a.so");
  EXPECT_EQ(folders.name_of("/home/demo/../other"), std::nullopt);
}

class BuiltLibrariesTest : public SampleWheelTest {
 protected:
  void leave(const std::string& name, const std::string& content) const {
    write_file(at("compile") / name, content);
  }

  // Compiles a wheel whose module needs `needed`.
  void keep(const Strings& needed, const Strings& linker_folders = {}, const Strings& data = {}) {
    KeepRequest request{
        .folders = folders("compile"), .data_sources = data, .expand = expander("compile")};
    for (const std::string& folder : linker_folders)
      request.linker_folders.push_back(at("compile") / folder);
    const wheel::Wheel wheel = open_wheel({{"demo/core.so", sample_library(needed)}});
    built_ = Json(keep_built_libraries(wheel, request)).get<BuiltLibraries>();
    remove_tree(at("compile"));
  }

  // As if a Windows build had left these DLLs, and the wheel needed PART.
  void keep_dlls(const std::map<std::string, std::string>& dlls) {
    store::Tree tree;
    for (const auto& [path, content] : dlls) {
      tree[path] = {.content = store::put_text(content)};
      built_.libraries.push_back({path, content == "arm" ? Arch::aarch64 : Arch::x86_64});
    }
    built_.tree = store::save_tree(tree);
    built_.in_wheel = {{"demo/core.pyd", Arch::x86_64, {"PART"}}};
  }

  RestoredLibraries restore(RestoreRequest request = {}) const {
    request.folders = folders("finish");
    request.recipe_folder = at("recipe");
    request.expand = expander("finish");
    request.destination = at("libraries");
    return restore_built_libraries(built_, request);
  }

  std::string restored(const std::string& name) const {
    return fs::exists(at("libraries") / name) ? read_file(at("libraries") / name) : "nothing";
  }

  Strings kept_paths() const {
    Strings paths;
    for (const BuiltBinary& library : built_.libraries) paths.push_back(library.path);
    return paths;
  }

  const std::string first_ = sample_library({}, {}, "first");
  const std::string second_ = sample_library({}, {}, "second");

 private:
  BuildFolders folders(const std::string& job) const {
    return {at(job), at(job) / "source", at(job) / "source"};
  }

  Expander expander(const std::string& job) const {
    return [scratch = (at(job) / "scratch").string()](const std::string& text) {
      return replace_all(text, "{scratch}", scratch);
    };
  }

  BuiltLibraries built_;
};

TEST_F(BuiltLibrariesTest, KeepsLibrariesThatNothingNeedsYet) {
  leave("scratch/libplugin.so", first_);
  leave("source/libscript.so", "INPUT(-lx)");
  keep({});
  EXPECT_EQ(kept_paths(), Strings{"scratch/libplugin.so"});
}

TEST_F(BuiltLibrariesTest, LeavesOutWhatTheWheelHasAndWhatIsNoOutput) {
  for (const char* name : {"source/build/core.so", "source/.git/liba.so", "tmp/liba.so",
                           "home/liba.so", "venv/liba.so", "source/env/liba.so"}) {
    leave(name, first_);
  }
  leave("source/env/pyvenv.cfg", "");
  keep({});
  EXPECT_EQ(kept_paths(), Strings{});
}

TEST_F(BuiltLibrariesTest, RestoresANeededLibraryFromTheLinkersFolder) {
  leave("source/lib/libpart.so.1-beta", first_);
  leave("source/lib/libunused.so", second_);
  keep({"libpart.so.1-beta"}, {"source/lib"});
  restore();
  EXPECT_EQ(restored("libpart.so.1-beta"), first_);
  EXPECT_EQ(restored("libunused.so"), "nothing");
}

TEST_F(BuiltLibrariesTest, AnElfLibraryInNoSearchedFolderIsNotTaken) {
  leave("source/vendor/libz.so.1", first_);
  keep({"libz.so.1"});
  restore();
  EXPECT_EQ(restored("libz.so.1"), "nothing");
}

TEST_F(BuiltLibrariesTest, LibraryPathOutranksTheLinkersFolders) {
  leave("source/lib/libpart.so", first_);
  leave("scratch/libpart.so", second_);
  keep({"libpart.so"}, {"source/lib"});
  restore({.library_path = {"{scratch}"}});
  EXPECT_EQ(restored("libpart.so"), second_);
}

TEST_F(BuiltLibrariesTest, ARunPathOutranksLibraryPath) {
  leave("source/lib/libtop.so", sample_library({"libpart.so"}, {"$ORIGIN/../own"}));
  leave("source/own/libpart.so", first_);
  leave("source/lib/libpart.so", second_);
  keep({"libtop.so"});
  restore({.library_path = {"lib"}});
  EXPECT_EQ(restored("libpart.so"), first_);
}

TEST_F(BuiltLibrariesTest, TheVirtualEnvironmentServesOnlyWithoutFromWheels) {
  leave("venv/torch/libtorch.so", first_);
  leave("venv/torch/libunused.so", second_);
  keep({"libtorch.so"}, {"venv/torch"});
  EXPECT_EQ(kept_paths(), Strings{"venv/torch/libtorch.so"});
  restore({.has_from_wheels = true});
  EXPECT_EQ(restored("libtorch.so"), "nothing");
  restore();
  EXPECT_EQ(restored("libtorch.so"), first_);
}

TEST_F(BuiltLibrariesTest, AnIncludedGlobBringsItsMatchesAndTheirNeeds) {
  leave("scratch/a/libplugin1.so", sample_library({"libpart.so"}, {"$ORIGIN"}));
  leave("scratch/a/libpart.so", first_);
  keep({});
  const RestoredLibraries result = restore({.include = {"{scratch}/**/libplugin*.so=demo/"}});
  EXPECT_EQ(result.include, Strings{at("libraries/included/0/libplugin1.so=demo/").string()});
  EXPECT_EQ(restored("libpart.so"), first_);
}

TEST_F(BuiltLibrariesTest, IncludedDataKeepsItsFolder) {
  leave("source/made/deep/table.dat", "table");
  keep({}, {}, {"made/"});
  const RestoredLibraries result = restore({.include = {"libother.so", "made/=demo/data"}});
  EXPECT_EQ(result.include,
            (Strings{"libother.so", at("libraries/included/1/made=demo/data").string()}));
  EXPECT_EQ(restored("included/1/made/deep/table.dat"), "table");
}

TEST_F(BuiltLibrariesTest, AnIncludeThatTheBuildLacksStartsAtTheRecipe) {
  keep({}, {}, {"extra/notes.txt"});
  const RestoredLibraries result = restore({.include = {"extra/notes.txt=demo/"}});
  EXPECT_EQ(result.include, Strings{at("recipe/extra/notes.txt=demo/").string()});
  EXPECT_EQ(result.outside_sources.size(), 1U);
}

TEST_F(BuiltLibrariesTest, AnIncludeThatTheWheelHasGoesByItsName) {
  leave("source/build/core.so", first_);
  keep({});
  EXPECT_EQ(restore({.include = {"build/core.so"}}).include, Strings{"core.so"});
}

TEST_F(BuiltLibrariesTest, ADllIsTakenFromAnyFolderInAnyLetterCase) {
  keep_dlls({{"build/a/Part.dll", "one"}, {"build/b/Part.dll", "one"}, {"arm/part.dll", "arm"}});
  restore({.os = Os::windows});
  EXPECT_EQ(restored("Part.dll"), "one");
}

TEST_F(BuiltLibrariesTest, DifferentDllsOfOneNameAreRefused) {
  keep_dlls({{"source/a/part.dll", "one"}, {"source/b/part.dll", "two"}});
  EXPECT_EQ(error_message([&] { restore({.os = Os::windows}); }),
            "error: the build left 2 different files called part.dll\n"
            "hint: name the folder of the right one in repair.library-path\n");
}

TEST_F(BuiltLibrariesTest, LibraryPathChoosesBetweenDifferentDlls) {
  keep_dlls({{"source/a/part.dll", "one"}, {"source/b/part.dll", "two"}});
  restore({.os = Os::windows, .library_path = {"b/"}});
  EXPECT_EQ(restored("part.dll"), "two");
}

}  // namespace
}  // namespace felloe::repair
