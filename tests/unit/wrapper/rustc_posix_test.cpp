#include <gtest/gtest.h>

#include "base/file.hpp"
#include "wrapper/crate_cache.hpp"

namespace felloe::wrapper {
namespace {

RustcCall call_of(std::string_view text) {
  return read_rustc_call(split_words(text));
}

TEST(RustcCall, OnlyTheNativeCpuIsDropped) {
  const RustcCall call =
      call_of("a.rs -C target-cpu=native -Ctarget_cpu=native -C target-cpu=znver2");
  EXPECT_EQ(call.arguments, split_words("a.rs -C target-cpu=znver2"));
  EXPECT_TRUE(call.asked_for_native_cpu);
}

TEST(RustcCall, WhatMayReadANativeLibraryIsNotCached) {
  EXPECT_TRUE(call_of("--crate-type lib -L dependency=/a -L native=/b").is_cacheable());
  EXPECT_TRUE(call_of("--crate-type proc-macro -L dependency=/a").is_cacheable());
  EXPECT_FALSE(call_of("--crate-type proc-macro -L native=/b").is_cacheable());
  EXPECT_FALSE(call_of("--crate-type lib -l static=z").is_cacheable());
  EXPECT_FALSE(call_of("--crate-type lib --crate-type cdylib").is_cacheable());
}

TEST(RustcCall, MacrosAreNotLinked) {
  const RustcCall call =
      call_of("--crate-type cdylib --extern a=/d/liba-1.rlib --extern b=/d/libb-2.so");
  const CompiledCrate crate = describe_crate(call, {{"CARGO_PRIMARY_PACKAGE", "1"}});
  EXPECT_TRUE(crate.is_product);
  EXPECT_EQ(crate.linked_stems, Strings{"a-1"});
}

TEST(RustcCall, DepInfoIsReadAsItIsWritten) {
  const DepInfo info{{"/a b/lib.rs", "c.rs"}, {"SET", "UNSET"}};
  const DepInfo read = parse_dep_info(dep_info_text("out.d", info, {{"SET", "x\ny:"}}));
  EXPECT_EQ(read.files, info.files);
  EXPECT_EQ(read.variables, info.variables);
}

class CachedCrates : public testing::Test {
 protected:
  // Each job has its own copy of the crate.
  CrateCache cache_for(const std::string& job, const std::string& code, Variables variables = {}) {
    write_file(source(job), code);
    variables["CARGO_MANIFEST_DIR"] = source(job).parent_path();
    return {top / "cache", top / job, {"rustc", source(job)}, {.out_folder = top / job}, variables};
  }

  void keep(const std::string& output, const Strings& more_files = {}) {
    write_file(top / "first/liba.rlib", output);
    DepInfo read{{source("first")}, {"PYO3_READ"}};
    extend(read.files, more_files);
    cache_for("first", "code").keep({{top / "first/liba.rlib", "link"}}, read);
  }

  fs::path source(const std::string& job) const { return top / job / "crate/lib.rs"; }

  TempDir folder;
  fs::path top = folder.path();
};

TEST_F(CachedCrates, AnotherJobGetsTheOutput) {
  keep("object");
  ASSERT_EQ(cache_for("second", "code", {{"PYO3_UNREAD", "1"}}).restore().size(), 1U);
  EXPECT_EQ(read_file(top / "second/liba.rlib"), "object");
}

TEST_F(CachedCrates, AnyOtherInputMisses) {
  keep("object");
  EXPECT_TRUE(cache_for("second", "edited").restore().empty());
  EXPECT_TRUE(cache_for("second", "code", {{"PYO3_READ", ""}}).restore().empty());
  EXPECT_TRUE(cache_for("second", "code", {{"FOR_A_MACRO", "1"}}).restore().empty());
}

TEST_F(CachedCrates, WhatDependsOnThePlaceIsNotKept) {
  keep("object", {top / "elsewhere.txt"});
  keep("it names " + (top / "first").string());
  EXPECT_TRUE(cache_for("second", "code").restore().empty());
}

TEST_F(CachedCrates, ADamagedEntryMisses) {
  keep("object");
  const fs::path entry = fs::directory_iterator(top / "cache/ccache")->path();
  write_file(entry, replace_all(read_file(entry), "object", "broken"));
  EXPECT_TRUE(cache_for("second", "code").restore().empty());
}

}  // namespace
}  // namespace felloe::wrapper
