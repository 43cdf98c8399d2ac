#include "linkage/format.hpp"

#include <gtest/gtest.h>

#include "linkage/excludes.hpp"
#include "linkage/python_code.hpp"
#include "linkage/sample_binaries.hpp"
#include "linkage/stable_abi.hpp"

namespace felloe::linkage {
namespace {

const Format& elf() {
  return format_for(Os::linux);
}

const Format& pe() {
  return format_for(Os::windows);
}

TEST(Format, IsChosenByTheWheelsTags) {
  EXPECT_EQ(&format_of_wheel(wheel::WheelName::parse("a-1-py3-none-win32.whl")), &pe());
  EXPECT_EQ(&format_of_wheel(wheel::WheelName::parse("a-1-py3-none-any.whl")), &elf());
}

TEST(Format, IsChosenByAFilesFirstBytes) {
  EXPECT_EQ(format_of_bytes(ByteView(SampleElf{}.bytes())), &elf());
  EXPECT_EQ(format_of_bytes(ByteView(SamplePe{}.bytes())), &pe());
  EXPECT_EQ(format_of_bytes(ByteView("#!/bin/sh")), nullptr);
}

TEST(Format, ReadsWhatAFileNeeds) {
  const SamplePe program{.imports = {"a.dll"}, .forwards_to = "b", .is_program = true};
  const LinkInfo info = pe().read_link_info(ByteView(program.bytes()));
  EXPECT_EQ(info.needed, (Strings{"a.dll", "b.dll"}));
  EXPECT_TRUE(info.is_program);
}

TEST(Format, TakesOnlyARepairsHashOutOfAName) {
  EXPECT_EQ(elf().original_name("libgomp-a34b3233-0123abcd.so.1"), "libgomp.so.1");
  EXPECT_EQ(elf().original_name("libfoo-1234.so"), "libfoo-1234.so");
  EXPECT_EQ(pe().original_name("z-0123456789abcdef0123456789abcdef.dll"), "z.dll");
}

TEST(Format, FindsATraitAndItsRemarkBehindAHash) {
  EXPECT_EQ(elf().trait("libnvrtc-a34b3233.so.12", Trait::dispatcher), "libnvrtc-builtins");
  EXPECT_FALSE(elf().trait("libnvrtc.so.12", Trait::driver));
}

TEST(Excludes, RemembersThePatternsThatNeverMatched) {
  Excludes excludes(elf(), {"liba*", "LIBA*", "*.so"});
  EXPECT_TRUE(excludes.match("liba.so"));
  EXPECT_EQ(excludes.unused(), Strings{"LIBA*"});
}

TEST(StableAbi, GivesTheVersionThatAddedASymbol) {
  EXPECT_EQ(stable_abi_since("PyType_GetName"), 11U);
  EXPECT_FALSE(stable_abi_since("_PyObject_GetDictPtr"));
}

TEST(PythonCode, GoesBehindTheDocstringAndFutureImports) {
  const std::string start = "# a\n'''b\nimport c'''\nfrom __future__ import (\n  annotations)\n";
  EXPECT_EQ(insertion_point(start + "import os\n"), start.size());
}

}  // namespace
}  // namespace felloe::linkage
