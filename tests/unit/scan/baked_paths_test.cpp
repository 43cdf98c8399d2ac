#include "scan/baked_paths.hpp"

#include <gtest/gtest.h>

namespace felloe::scan {
namespace {

const std::string work = "/c/work/felloe-0123456789abcdef";

// The paths that are found, each from the folder that shows it to be the build machine's.
Strings found_in(const std::string& bytes, std::size_t piece_size = 1 << 20) {
  BakedPathSearch search("demo/file");
  for (std::size_t at = 0; at < bytes.size(); at += piece_size)
    search.feed(ByteView(std::string_view(bytes).substr(at, piece_size)));
  Findings findings;
  FindingCollector collector(findings, "demo/file");
  search.finish(collector);
  Strings paths;
  for (const Finding& finding : findings) paths.push_back(finding.subject);
  return paths;
}

Strings found_in_binary(const std::string& text) {
  return found_in('\0' + text + '\0');
}

TEST(BakedPaths, EachKindOfFolderIsKnownByItsShape) {
  EXPECT_EQ(found_in_binary(work + "/source/a.bin"), Strings{"/source/a.bin"});
  EXPECT_EQ(found_in_binary("/c/prefixes/python3.12-0123456789abcdef/lib"), Strings{"/lib"});
  EXPECT_EQ(found_in_binary("/c/dependencies/0123456789abcdef-1/prefix/a"), Strings{"/prefix/a"});
  EXPECT_EQ(found_in_binary("/b/_h_env_placehold_placehold_pla/ssl"), Strings{"/ssl"});
  EXPECT_EQ(found_in_binary("/opt/felloe-1.0/a /x/prefixes/b-c/d /kept/0123/e"), Strings{});
}

TEST(BakedPaths, WhatABinaryOnlyPrintsIsPassedOver) {
  EXPECT_EQ(found_in_binary(work + "/source/a.cpp:12"), Strings{});
  EXPECT_EQ(found_in_binary(work + "/source/src/lib.rsassertion"), Strings{});
  EXPECT_EQ(found_in_binary("gcc -isystem " + work + "/headers"), Strings{});
  EXPECT_EQ(found_in_binary("/usr/src/felloe/cache/prefixes/gcc-0123456789abcdef/x"), Strings{});
}

TEST(BakedPaths, FlagsInTextCountSinceOtherBuildsReadThem) {
  EXPECT_EQ(found_in("Cflags: -I" + work + "/headers\n"), Strings{"/headers"});
}

TEST(BakedPaths, APathIsFoundWhereverThePiecesEnd) {
  for (std::size_t before = 2900; before < 4200; before += 13) {
    const std::string text = std::string(before, ' ') + work + "/a" + std::string(5000, ' ');
    EXPECT_EQ(found_in(text, 1024), Strings{"/a"}) << before;
  }
}

TEST(BakedPaths, APathIsFoundWhereverTheSlicesOfLargeDataCutIt) {
  constexpr std::size_t slice_size = 4 << 20;
  const std::string path = "/cache/felloe-0123456789abcdef/share/data";
  for (std::size_t before_cut = 0; before_cut <= path.size(); before_cut += 3) {
    std::string data(slice_size + 100, '\0');
    data.replace(slice_size - before_cut, path.size(), path);
    BakedPathSearch search;
    search.search_data({ByteView(data)}, ByteView(data));
    Findings findings;
    FindingCollector collector(findings, "core.so");
    search.finish(collector);
    ASSERT_EQ(findings.size(), 1U) << before_cut;
    EXPECT_TRUE(contains(findings[0].message, "holds " + path + ","));
  }
}

}  // namespace
}  // namespace felloe::scan
