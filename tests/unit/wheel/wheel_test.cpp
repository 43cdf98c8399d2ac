#include "wheel/wheel.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <random>

#include "base/os.hpp"
#include "base/parallel.hpp"
#include "error_message.hpp"
#include "wheel/output.hpp"
#include "wheel/record.hpp"
#include "wheel/version.hpp"

namespace felloe::wheel {
namespace {

TEST(Version, SortsAsThePepLists) {
  const Strings rising = split_words(
      "1.dev0 1.0.dev456 1.0a1 1.0a2.dev456 1.0a12 1.0b2.post345.dev456 1.0b2.post345 1.0rc1 1.0 "
      "1.0+cpu 1.0+cu118 1.0+cu118.1 1.0+cu92 1.0+5 1.0+10 1.0.post1.dev3 1.0.post1 1.0.15 1!0.1");
  for (std::size_t i = 0; i < rising.size(); ++i) {
    EXPECT_EQ(Version::parse(rising[i]).text(), rising[i]);
    for (std::size_t j = 0; j < rising.size(); ++j) {
      EXPECT_TRUE((Version::parse(rising[i]) <=> Version::parse(rising[j])) == (i <=> j))
          << rising[i] << " and " << rising[j];
    }
  }
}

TEST(Version, TakesEverySpellingAndNothingElse) {
  EXPECT_EQ(Version::parse(" V01.0-Preview_2-3_DEV+Ubuntu-01 ").text(),
            "1.0rc2.post3.dev0+ubuntu.1");
  for (const char* text :
       {"", "1.", "1..0", "1.0+", "1.0+a..b", "1.0-", "1.0x", "1!", "1.0.dev1a1"}) {
    EXPECT_FALSE(Version::try_parse(text)) << text;
  }
}

TEST(SpecifierSet, AdmitsWhatInstallersAdmit) {
  const auto admits = [](const char* set, const char* version) {
    return SpecifierSet::parse(set).contains(Version::parse(version));
  };
  EXPECT_TRUE(admits(">=3.9, !=3.10.*, <4", "3.11.2"));
  EXPECT_FALSE(admits(">=3.9, !=3.10.*, <4", "3.10"));
  EXPECT_TRUE(admits("==1.0", "1.0.0+cu129"));
  EXPECT_FALSE(admits("==1.0+cpu", "1.0+cu129"));
  EXPECT_TRUE(admits("~=2.4.1", "2.4.9"));
  EXPECT_FALSE(admits("~=2.4.1", "2.5"));
  EXPECT_FALSE(admits("<2.4", "2.4rc1"));
  EXPECT_FALSE(admits(">2.4", "2.4.post1"));
  for (const char* set : {"2.4", ">=1.*", "~=1", "<1+x", "=1"}) {
    EXPECT_THROW(SpecifierSet::parse(set), Error) << set;
  }
}

TEST(WheelName, SortsAndExpandsItsTags) {
  const WheelName name = WheelName::parse("A.b-1.0+x-2b-py3.py2-none-z_1.a_1.whl");
  EXPECT_EQ(name.file_name(), "A.b-1.0+x-2b-py2.py3-none-a_1.z_1.whl");
  EXPECT_EQ(join(name.tags(), " "), "py2-none-a_1 py2-none-z_1 py3-none-a_1 py3-none-z_1");
  EXPECT_EQ(escape_name("A.-b"), "a_b");
  for (const char* text : {"a-1-py3-none.whl", "a-x-py3-none-any.whl", "a-1-b-py3-none-any.whl"}) {
    EXPECT_THROW(WheelName::parse(text), Error) << text;
  }
}

TEST(Metadata, KeepsTheBytesOfWhatIsNotEdited) {
  Metadata metadata = Metadata::parse("tag: a\r\nLicense: x\r\n  y\r\nTag: b\r\n\r\nTag: body");
  EXPECT_EQ(metadata.get_all("TAG"), (Strings{"a", "b"}));
  EXPECT_EQ(metadata.get("License"), "x  y");
  metadata.set("Tag", "c");
  metadata.set("New", "d");
  EXPECT_EQ(metadata.text(), "Tag: c\r\nLicense: x\r\n  y\r\nNew: d\r\n\r\nTag: body");
  EXPECT_THROW(metadata.set("New", "d\nName: e"), Error);
  metadata = Metadata::parse(" indented");
  metadata.set("New", "d");
  EXPECT_EQ(metadata.text(), "New: d\n\n indented");
}

TEST(Record, AnyNameSurvivesWritingAndReading) {
  std::mt19937 chance(1);
  for (int round = 0; round < 500; ++round) {
    std::string path(1 + chance() % 6, ' ');
    for (char& c : path) c = "a,\"' /"[chance() % 6];
    Strings read;
    read_record(record_line({path, "h", "1"}), [&](const RecordRow& row) {
      read = {row.path, row.hash, row.size};
    });
    ASSERT_EQ(read, (Strings{path, "h", "1"}));
  }
}

class WheelTest : public testing::Test {
 protected:
  WheelTest() {
    set_variable("FELLOE_CACHE_DIR", at("cache"));
    std::mt19937 chance(1);
    while (library_.size() < 3'000'000) library_ += std::to_string(chance() % 1000);
    write_file(at("library"), library_);
    zip::Writer writer(input_);
    std::string record;
    const auto add = [&](std::string_view name, std::string_view text) {
      Scratch scratch;
      const AddedContent content(scratch, ByteView(text));
      record += write_members(writer, {{name, 0644, zip::dos_time(0), &content}}, {});
    };
    add("demo/core.so", library_);
    add("demo-1.0.data/scripts/tool", "#!python\n");
    add("demo-1.0.dist-info/METADATA", "Name: demo\nVersion: 1.0\n");
    add("demo-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-linux_x86_64\n");
    add("demo-1.0.dist-info/RECORD", record);
    writer.commit();
  }
  ~WheelTest() override {
    set_variable("FELLOE_CACHE_DIR", "");
    set_thread_count(0);
  }

  fs::path at(const std::string& name) const { return folder_.path() / name; }

  std::string write_edited(const std::string& folder, const WriteOptions& options = {}) const {
    Wheel wheel = Wheel::open(input_);
    wheel.patch("demo/core.so", edit_);
    wheel.add_file("demo.libs/a.so", at("library"), edit_, 0755, sha256(library_));
    const fs::path written = wheel.write(at(folder), options);
    const Wheel result = Wheel::open(written);
    const Digest expected = sha256(edited_copy(ByteView(library_), edit_));
    EXPECT_TRUE(result.digest("demo/core.so") == expected);
    EXPECT_TRUE(result.digest("demo.libs/a.so") == expected);
    return sha256_of_file(written).hex();
  }

  TempDir folder_;
  fs::path input_ = at("demo-1.0-py3-none-linux_x86_64.whl");
  std::string library_ = "\177ELF";
  Edit edit_{{{40, {1, 2}}, {1'500'000, {3}}}, {4, 5}};
};

TEST_F(WheelTest, TheBytesDependOnNeitherThreadsNorCache) {
  set_thread_count(1);
  const std::string cold = write_edited("cold");
  const fs::path entry = fs::directory_iterator(at("cache/deflated"))->path();
  set_thread_count(7);
  EXPECT_EQ(write_edited("warm"), cold);

  const std::string sound = read_file(entry);
  std::string damaged = sound;
  damaged[1000] ^= 1;
  write_file(entry, damaged);
  EXPECT_EQ(write_edited("damaged"), cold);
  EXPECT_TRUE(read_file(entry) == sound);

  remove_tree(at("cache"));
  write_file(at("cache"), "not a folder");
  EXPECT_EQ(write_edited("unusable"), cold);
}

TEST_F(WheelTest, TheCacheTellsEditsAndLevelsApart) {
  const std::string first = write_edited("first");
  EXPECT_NE(write_edited("fast", {.level = 1}), first);
  EXPECT_NE(write_edited("stored", {.level = 0}), first);
  edit_.patches[0].offset = 41;
  EXPECT_NE(write_edited("other"), first);
}

TEST_F(WheelTest, WritingWhatWasWrittenChangesNothing) {
  const std::string first = write_edited("first");
  const Wheel again = Wheel::open(at("first") / input_.filename());
  EXPECT_EQ(sha256_of_file(again.write(at("second"))).hex(), first);
}

TEST_F(WheelTest, RetaggingReplacesTheHeaders) {
  Wheel wheel = Wheel::open(input_);
  wheel.set_platform_tags({"b_1", "a_1"});
  EXPECT_EQ(wheel.name().file_name(), "demo-1.0-py3-none-a_1.b_1.whl");
  EXPECT_EQ(wheel.wheel_metadata().get_all("Tag"), (Strings{"py3-none-a_1", "py3-none-b_1"}));
}

TEST_F(WheelTest, KnowsWhereMembersAreInstalledAndWhichNamesAreTaken) {
  Wheel wheel = Wheel::open(input_);
  EXPECT_TRUE(wheel.location("demo-1.0.data/scripts/tool").scheme == Scheme::scripts);
  EXPECT_EQ(wheel.location("demo-1.0.data/purelib/a/b").path, "a/b");
  EXPECT_TRUE(wheel.location("demo/core.so").in_site_packages());
  for (const char* name : {"demo", "demo/core.so", "demo/core.so/x", "demo-1.0.dist-info/RECORD"}) {
    EXPECT_TRUE(contains(error_message([&] { wheel.add(name, {}); }), "already has")) << name;
  }
}

}  // namespace
}  // namespace felloe::wheel
