// Small wheels and ELF libraries, made in memory, and a folder with a cache of its own.
#pragma once

#include <gtest/gtest.h>

#include <map>

#include "base/file.hpp"
#include "base/os.hpp"
#include "binary/elf/editor.hpp"
#include "wheel/output.hpp"
#include "wheel/wheel.hpp"

namespace felloe {

// An x86-64 library with no code. `mark` makes two of them differ.
inline std::string sample_library(const Strings& needed = {}, const Strings& run_path = {},
                                  const std::string& mark = "libsample.so") {
  std::string header("\177ELF\2\1\1", 7);
  header.resize(64);
  header[16] = 3;   // a shared object
  header[18] = 62;  // for x86-64
  const Bytes alias = elf::alias_library(elf::identify(ByteView(header)).value(), "libalias.so");
  const elf::Changes changes{.soname = mark,
                             .search_path = elf::SearchPath{run_path},
                             .remove_needed = {"libalias.so"},
                             .add_needed = needed};
  const Bytes library = edited_copy(alias, elf::plan_edit(alias, changes));
  return {library.begin(), library.end()};
}

class SampleWheelTest : public testing::Test {
 protected:
  SampleWheelTest() { set_variable("FELLOE_CACHE_DIR", at("cache")); }
  ~SampleWheelTest() override { set_variable("FELLOE_CACHE_DIR", ""); }

  fs::path at(const std::string& name) const { return folder_.path() / name; }

  // Writes demo 1.0 into a new folder.
  fs::path write_wheel(std::map<std::string, std::string> members,
                       const std::string& tag = "cp312-cp312-linux_x86_64") const {
    members.try_emplace("demo-1.0.dist-info/METADATA", "Name: demo\nVersion: 1.0\n");
    members.try_emplace("demo-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: " + tag + "\n");
    fs::path file = at(unique_name()) / ("demo-1.0-" + tag + ".whl");
    zip::Writer writer(file);
    std::string record;
    const auto add = [&](std::string_view name, std::string_view text) {
      Scratch scratch;
      const wheel::AddedContent content(scratch, ByteView(text));
      record += wheel::write_members(writer, {{name, 0644, zip::dos_time(0), &content}}, {});
    };
    for (const auto& [name, text] : members) add(name, text);
    add("demo-1.0.dist-info/RECORD", record);
    writer.commit();
    return file;
  }

  wheel::Wheel open_wheel(const std::map<std::string, std::string>& members,
                          const std::string& tag = "cp312-cp312-linux_x86_64") const {
    return wheel::Wheel::open(write_wheel(members, tag));
  }

 private:
  TempDir folder_;
};

}  // namespace felloe
