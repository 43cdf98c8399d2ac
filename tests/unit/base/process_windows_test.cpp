#include <gtest/gtest.h>

#include <cstdlib>
#include <thread>

#include "base/child.hpp"
#include "base/console.hpp"
#include "base/file.hpp"
#include "base/file_status.hpp"
#include "base/log.hpp"
#include "base/os.hpp"
#include "environment/shell.hpp"
#include "error_message.hpp"

namespace felloe {
namespace {

// With this variable the program is a child of one of the tests, and prints its arguments.
const bool echoes = [] {
  if (!variable("FELLOE_TEST_ECHO")) return false;
  const Strings arguments = own_arguments(0, nullptr);
  print(join({arguments.begin() + 1, arguments.end()}, "\x1f"));
  std::exit(0);
}();

Strings echoed_by(const Strings& arguments) {
  Variables variables = current_variables();
  variables["FELLOE_TEST_ECHO"] = "1";
  return split(capture({arguments, variables}), "\x1f");
}

const Strings awkward{"plain",       "",      "two words", "tab\there",  R"(C:\a b\)", R"(a\\"b)",
                      R"(say "hi")", "a&b|c", "<in >out",  "(x)",        "^",          "a,b;c=d",
                      "!OS!",        "*.dll", "it's",      "földer 文件"};

TEST(WindowsProcess, ArgumentsArriveAsTheyAre) {
  Strings words = awkward;
  extend(words, {"%OS%", "line\nbreak"});
  Strings arguments{own_executable()};
  extend(arguments, words);
  EXPECT_EQ(echoed_by(arguments), words);
}

TEST(WindowsProcess, QuotedWordsSurviveCmd) {
  Strings words = awkward;
  extend(words, {"%OS%", "100%", R"("&echo x&")"});
  for (const std::string& word : words) {
    const std::string line = fmt::format(R"({} {} "<{}>")", native_quote(own_executable().string()),
                                         cmd_quote(word), cmd_escape(word, false));
    EXPECT_EQ(echoed_by(shell_arguments(line)), (Strings{word, "<" + word + ">"}));
  }
}

TEST(WindowsProcess, ABatchFileGetsItsArguments) {
  const TempDir folder;
  const fs::path batch = folder.path() / "a folder/pass.bat";
  write_file(batch, "@" + native_quote(own_executable().string()) + " %*\r\n");
  const Strings words{"two words", "a&b|c", R"(C:\a b\)"};
  Strings arguments{batch};
  extend(arguments, words);
  EXPECT_EQ(echoed_by(arguments), words);
}

TEST(WindowsPath, ReadsAsOnPosix) {
  const fs::path path("C:\\földer\\sub/../name.tar.gz");
  EXPECT_EQ(path.lexically_normal().string(), "C:/földer/name.tar.gz");
  EXPECT_EQ(path.stem().string() + " " + path.extension().string(), "name.tar .gz");
  EXPECT_EQ(fs::path("C:/a").parent_path().parent_path().string(), "C:/");
  EXPECT_EQ((fs::path("C:/a") / "D:/b").string(), "D:/b");
  EXPECT_EQ(fs::path("//server/share/a/./b").lexically_normal().string(), "//server/share/a/b");
  EXPECT_TRUE(is_inside("c:/a/b", "C:/a"));
  EXPECT_FALSE(is_inside("D:/a/b", "C:/a"));
  for (const char* name : {"C:/a", "C:a", R"(a\..\..\b)", R"(\a)"})
    EXPECT_TRUE(leaves_folder(name));
}

TEST(WindowsFile, AMappedOneCanBeReplaced) {
  const TempDir folder;
  const fs::path path = folder.path() / "földer/文件";
  write_file(path, "old");
  const MappedFile mapped(path);
  write_file(path, "new");
  EXPECT_EQ(read_file(path) + std::string(mapped.view().text()), "newold");
}

TEST(WindowsShell, AScriptStopsAtItsFirstFailure) {
  const TempDir folder;
  const std::string script = "echo x>one\ncmd /c exit 3\necho x>two";
  EXPECT_EQ(error_message([&] {
              for (const Command& command :
                   environment::script_commands(script, current_variables(), folder.path()))
                run_checked(command, "it");
            }),
            "error: it exited with code 3\n");
  EXPECT_TRUE(fs::exists(folder.path() / "one"));
  EXPECT_FALSE(fs::exists(folder.path() / "two"));
}

// A batch file that writes to a file for ever.
class WindowsTree : public testing::Test {
 protected:
  WindowsTree() {
    write_file(folder_.path() / "beat.bat",
               "@echo off\r\n:again\r\necho x>>beats\r\ngoto again\r\n");
  }

  bool beats() const {
    const auto size = [&] {
      return file_status(folder_.path() / "beats").value_or(FileStatus{}).size;
    };
    const std::uint64_t before = size();
    for (int tries = 0; tries < (before == 0 ? 1000 : 40) && size() == before; ++tries)
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    return size() != before;
  }

  TempDir folder_;
};

TEST_F(WindowsTree, EndsWithItsChild) {
  {
    const Child child({shell_arguments("cmd /c cmd /c beat.bat"), {}, folder_.path()},
                      folder_.path() / "log");
    ASSERT_TRUE(beats());
  }
  EXPECT_FALSE(beats());
}

TEST_F(WindowsTree, EndsThoughItsParentHasGone) {
  {
    const ProcessTree tree;
    ASSERT_TRUE(run_process({shell_arguments("start /b cmd /c beat.bat"), {}, folder_.path()},
                            [](std::string_view) {})
                    .ok());
    ASSERT_TRUE(beats());
  }
  EXPECT_FALSE(beats());
}

}  // namespace
}  // namespace felloe
