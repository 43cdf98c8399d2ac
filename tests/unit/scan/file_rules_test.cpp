#include "scan/file_rules.hpp"

#include <gtest/gtest.h>

namespace felloe::scan {
namespace {

Findings static_tls_findings(const std::vector<LibraryFacts>& libraries, bool is_for_musl = false) {
  std::map<std::string, LibraryFacts> by_member;
  for (const LibraryFacts& library : libraries) by_member[library.member] = library;
  Findings findings;
  check_static_tls(by_member, is_for_musl, findings);
  return findings;
}

LibraryFacts module(const std::string& name, std::uint64_t tls, const Strings& needed = {}) {
  return {.member = name, .names = {name}, .needed = needed, .is_module = true, .static_tls = tls};
}

LibraryFacts library(const std::string& name, std::uint64_t tls, const Strings& needed = {}) {
  return {.member = name, .names = {name}, .needed = needed, .static_tls = tls};
}

TEST(StaticTls, ALittleIsNoFindingExceptOnMusl) {
  EXPECT_TRUE(static_tls_findings({module("core", 136)}).empty());
  EXPECT_EQ(static_tls_findings({module("core", 136)}, true).at(0).level, Level::error);
}

TEST(StaticTls, TheLargestLibraryOfAFailingImportIsBlamed) {
  const Findings findings = static_tls_findings(
      {module("core", 0, {"a"}), library("a", 400, {"b", "core"}), library("b", 1400, {"a"})});
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_EQ(findings[0].path, "b");
  EXPECT_EQ(findings[0].level, Level::error);
  EXPECT_TRUE(contains(findings[0].message, "so core cannot be imported"));
}

TEST(StaticTls, ModulesThatEachFitAreOnlyARisk) {
  const Findings findings = static_tls_findings({module("one", 1000), module("two", 1000)});
  ASSERT_EQ(findings.size(), 2U);
  for (const Finding& finding : findings) EXPECT_EQ(finding.level, Level::warning);
}

Findings findings_of(const std::string& member, const std::string& text) {
  const auto name = wheel::WheelName::parse("demo-1.0-py3-none-any.whl");
  const ScanOptions options;
  FileRules rules(name, options);
  rules.examine(member, {ByteView(text)});
  return rules.findings(name);
}

TEST(LfsPointer, NeedsAnIdAndASizeAndIsShort) {
  const std::string start = "version https://git-lfs.github.com/spec/v1\noid sha256:00\n";
  EXPECT_EQ(findings_of("demo/a", start + "size 9\n").at(0).level, Level::error);
  EXPECT_EQ(findings_of("demo/docs/a", start + "size 9\n").at(0).level, Level::warning);
  EXPECT_TRUE(findings_of("demo/a", start).empty());
  EXPECT_TRUE(findings_of("demo/a", start + "size 9\n" + std::string(2000, 'x')).empty());
}

TEST(FileRules, PassOverAMalformedBinary) {
  std::string header("\177ELF\2\1\1", 7);
  header.resize(64);
  header[16] = 3;   // a shared library
  header[18] = 62;  // for x86-64
  ASSERT_TRUE(FileRules::reads(ByteView(header)));
  EXPECT_TRUE(findings_of("demo/core.so", header).empty());
}

}  // namespace
}  // namespace felloe::scan
