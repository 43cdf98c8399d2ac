#include <gtest/gtest.h>

#include "base/error.hpp"
#include "binary/macho/editor.hpp"
#include "binary/macho/file.hpp"
#include "binary/macho/signature.hpp"
#include "linkage/macho/names.hpp"
#include "linkage/macho/tags.hpp"

namespace felloe::macho {
namespace {

constexpr std::uint32_t arm64 = 0x0100000c, intel = 0x01000007;
constexpr std::uint32_t page = 0x4000;

std::string words(std::initializer_list<std::uint32_t> values) {
  std::string bytes;
  for (const std::uint32_t value : values) {
    for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(value >> shift);
  }
  return bytes;
}

std::string padded(std::string text, std::size_t size) {
  text.resize(size);
  return text;
}

std::string segment(const std::string& name, std::uint32_t offset, std::uint32_t size,
                    const std::string& section = {}) {
  const auto length = static_cast<std::uint32_t>(72 + section.size());
  return words({0x19, length}) + padded(name, 16) +
         words({offset, 0, page, 0, offset, 0, size, 0, 5, 5, section.empty() ? 0U : 1U, 0}) +
         section;
}

// An unsigned bundle that needs /old/libz.dylib, with its code at `code_start`.
std::string bundle(std::uint32_t cpu, std::uint32_t code_start = 1024) {
  const std::string code = padded("__text", 16) + padded("__TEXT", 16) +
                           words({code_start, 0, 4, 0, code_start, 2, 0, 0, 0x80000400, 0, 0, 0});
  const std::string commands = segment("__TEXT", 0, page, code) + segment("__LINKEDIT", page, 16) +
                               words({0xc, 40, 24, 0, 0, 0}) + padded("/old/libz.dylib", 16) +
                               words({0x32, 24, 1, 0xc0300, 0xc0300, 0});
  const auto size = static_cast<std::uint32_t>(commands.size());
  return padded(words({0xfeedfacf, cpu, 0, 8, 4, size, 0, 0}) + commands, page + 16);
}

Bytes renamed(ByteView file, const std::string& name) {
  return edited_copy(
      file, plan_edit(file, {.renamed_libraries = {{"/old/libz.dylib", name}}, .identifier = "m"}));
}

TEST(MachO, ReadsTheLibrariesAndTheOldestSystem) {
  const std::string bytes = bundle(arm64);
  const Image image{ByteView(bytes)};
  EXPECT_EQ(image.arch(), Arch::aarch64);
  EXPECT_EQ(image.minimum_macos(), (Series{12, 3}));
  ASSERT_EQ(image.libraries().size(), 1U);
  EXPECT_EQ(image.libraries()[0].name, "/old/libz.dylib");
}

TEST(MachO, OnlyAppleSiliconNeedsASignature) {
  const std::string arm = bundle(arm64);
  const std::string other = bundle(intel);
  EXPECT_TRUE(is_refused(Image(ByteView(arm)), Signature::none));
  EXPECT_FALSE(is_refused(Image(ByteView(other)), Signature::none));
}

TEST(MachO, AnEditIsSignedAndAChangedByteBreaksThat) {
  const std::string before = bundle(arm64);
  Bytes after = renamed(ByteView(before), "@loader_path/libz.dylib");
  EXPECT_EQ(Image(after).libraries()[0].name, "@loader_path/libz.dylib");
  EXPECT_EQ(check_signature(Image(after)), Signature::ad_hoc);
  EXPECT_TRUE(plan_edit(after, {.identifier = "m"}).empty());
  after[5000] = Bytes::value_type{1};
  EXPECT_EQ(check_signature(Image(after)), Signature::broken);
}

TEST(MachO, CommandsNeverGrowIntoTheCode) {
  const std::string tight = bundle(arm64, 352);
  EXPECT_THROW(renamed(ByteView(tight), std::string(100, 'z')), Error);
}

TEST(MachO, EverySliceOfAUniversalFileIsEdited) {
  const std::string arm = bundle(arm64);
  const std::string other = bundle(intel);
  const Bytes both = join_slices({slices_of(ByteView(other))[0], slices_of(ByteView(arm))[0]});
  const Bytes after = renamed(both, "@rpath/libz.dylib");
  const File file(after);
  ASSERT_EQ(file.images().size(), 2U);
  for (const Image& image : file.images())
    EXPECT_EQ(image.libraries()[0].name, "@rpath/libz.dylib");
}

TEST(MachO, CutFilesAreRefused) {
  const std::string bytes = bundle(arm64).substr(0, 100);
  EXPECT_THROW(File{ByteView(bytes)}, Error);
}

TEST(InstallNames, APrefixIsAWholeFolder) {
  EXPECT_EQ(linkage::after_prefix("@rpath//a.dylib", "@rpath"), "a.dylib");
  EXPECT_FALSE(linkage::is_system_dylib("/usr/library/a.dylib"));
  EXPECT_EQ(linkage::from_loader("/p/sub", "/p/.dylibs/a"), "@loader_path/../.dylibs/a");
}

TEST(MacosTags, InstallersKnowOnlyTheFirstNumberFromElevenOn) {
  const auto tag = [](const char* old, Series version) {
    return linkage::tagged_for(Target::from_tag(old).value_or(Target{}), version).tag();
  };
  EXPECT_EQ(tag("macosx_10_9_x86_64", {10, 15}), "macosx_10_15_x86_64");
  EXPECT_EQ(tag("macosx_10_9_universal2", {12, 3}), "macosx_12_0_universal2");
  EXPECT_EQ(tag("macosx_14_0_arm64", {10, 15}), "macosx_11_0_arm64");
}

}  // namespace
}  // namespace felloe::macho
