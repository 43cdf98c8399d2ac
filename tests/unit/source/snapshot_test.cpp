#include "source/snapshot.hpp"

#include <gtest/gtest.h>

#include "source/output_folder.hpp"
#include "store/blobs.hpp"
#include "temporary_cache.hpp"

namespace felloe::source {
namespace {

class SnapshotTest : public testing::Test {
 protected:
  fs::path at(const std::string& name) const { return cache_.path("project") / name; }

  void write(const Strings& names) const {
    for (const std::string& name : names) write_file(at(name), name);
  }

  Strings saved_names(const SnapshotOptions& options = {}) const {
    Strings names;
    for (const auto& [name, entry] : store::load_tree(Snapshot(folder(), options).save()))
      names.push_back(name);
    return names;
  }

  fs::path folder() const { return fs::canonical(cache_.path("project")); }

  TemporaryCache cache_;
};

TEST_F(SnapshotTest, TheSavedTreeIsTheKeyedOneWhateverHappensBetween) {
  write({"grows.log", "vanishes.tmp"});
  const std::string large(5 << 20, 'x');
  write_file(at("large"), large);
  Snapshot snapshot(folder(), {});
  write_file(at("grows.log"), "more");
  write_file(at("large"), "");
  remove_tree(at("vanishes.tmp"));

  const std::string saved = snapshot.save();
  EXPECT_EQ(saved, snapshot.files_key());
  const store::Tree tree = store::load_tree(saved);
  EXPECT_EQ(store::open_blob(tree.at("grows.log").content).view().text(), "grows.log");
  EXPECT_TRUE(store::open_blob(tree.at("large").content).view().text() == large);
}

TEST_F(SnapshotTest, OneThatOnlyReadsHasTheSameKeyAndLeavesTheCacheAlone) {
  write({"a.c"});
  const std::string key = Snapshot(folder(), {.read_only = true}).files_key();
  EXPECT_FALSE(fs::exists(cache_.path("cache")));
  EXPECT_EQ(key, Snapshot(folder(), {}).files_key());
}

TEST_F(SnapshotTest, ExcludingOutranksIncluding) {
  write({"a.c", "data/b.c", "database/c.c", "deep/logs/d.c"});
  EXPECT_EQ(saved_names({.include = {"*.c", "data"}, .exclude = {"data/*", "**/logs"}}),
            (Strings{"a.c", "database/c.c"}));
}

TEST_F(SnapshotTest, AnOutputFolderHidesOnlyWhatWasDelivered) {
  const Strings users{
      "out/a.py",         "out/extras/plugin/b.py", "out/pending/list.txt", "out/records/table.csv",
      "out/symbols/c.py", "out/vendored.whl"};
  write(users);
  write({"out/records/.felloe", "out/records/run.json", "out/records/publications/1.json",
         "out/a.whl", "out/a.whl.intoto.jsonl", "out/records/a.whl.json", "out/pending/cpu/b.whl",
         "out/records/pending/cpu/b.whl.json", "out/symbols/buildid/ab/debuginfo",
         "out/extras/cp312-manylinux_2_28_x86_64/bin/tool"});
  fs::create_directories(at("out/untested"));
  EXPECT_EQ(saved_names(), users);
  EXPECT_FALSE(is_felloe_output(at("out")));

  for (const std::string& name : users) remove_tree(at(name));
  remove_tree(at("out/extras/plugin"));
  EXPECT_TRUE(is_felloe_output(at("out")));
  remove_tree(at("out/records/.felloe"));
  EXPECT_FALSE(is_felloe_output(at("out/a.whl")));
}

}  // namespace
}  // namespace felloe::source
