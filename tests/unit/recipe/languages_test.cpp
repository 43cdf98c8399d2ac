#include "recipe/languages.hpp"

#include <gtest/gtest.h>

namespace felloe::recipe {
namespace {

TEST(CMakeLanguages, FollowTheProjectsName) {
  EXPECT_EQ(cmake_languages("project(demo C Fortran)"), (Strings{"C", "Fortran"}));
}

TEST(CMakeLanguages, TheNameAndTheDescriptionAreNone) {
  EXPECT_EQ(cmake_languages("project(Fortran LANGUAGES C DESCRIPTION Fortran VERSION 1.0)"),
            Strings{"C"});
}

TEST(CMakeLanguages, CommandsIgnoreCaseAndSpace) {
  EXPECT_EQ(cmake_languages("if((A) OR B)\n  ENABLE_LANGUAGE (\r\n\"Fortran\" OPTIONAL)\nendif()"),
            Strings{"Fortran"});
}

TEST(CMakeLanguages, ALineCommentIsSkipped) {
  EXPECT_EQ(cmake_languages("# enable_language(Fortran)\nproject(a C # not Fortran)\n CXX)"),
            (Strings{"C", "CXX"}));
}

TEST(CMakeLanguages, ABracketCommentEndsOnlyAtItsOwnBracket) {
  EXPECT_EQ(cmake_languages("#[=[ ]]\nenable_language(Fortran)\n]=] enable_language(C)"),
            Strings{"C"});
}

TEST(CMakeLanguages, AQuotedArgumentHoldsNoCommandAndNoComment) {
  EXPECT_EQ(cmake_languages(R"x(message("\") enable_language(Fortran) #") enable_language(C))x"),
            Strings{"C"});
}

TEST(CMakeLanguages, ABracketArgumentHoldsNoCommand) {
  EXPECT_EQ(cmake_languages("file(WRITE a [[)\nproject(b Fortran)]])"), Strings{});
}

TEST(CMakeLanguages, OtherCommandsDoNotCount) {
  EXPECT_EQ(cmake_languages("check_language(Fortran)\nmy_project(a Fortran)"), Strings{});
}

TEST(CMakeLanguages, AListInAVariableIsFollowed) {
  EXPECT_EQ(cmake_languages("set(L C)\nlist(APPEND L Fortran)\nproject(a LANGUAGES ${L})"),
            (Strings{"C", "Fortran"}));
}

TEST(CMakeLanguages, TextThatBreaksOffEndsTheSearch) {
  for (const char* text : {"a(", "a(\"b", "a(b\\", "a([=[", "#[[", "a([", ")"})
    EXPECT_EQ(cmake_languages(text), Strings{}) << text;
}

TEST(MesonLanguages, FollowTheProjectsNameInAnyCase) {
  EXPECT_EQ(meson_languages("project('fortran', ['C', 'cpp'])"), (Strings{"c", "cpp"}));
}

TEST(MesonLanguages, KeywordArgumentsAreNone) {
  EXPECT_EQ(meson_languages("project('a', 'c',\n  default_options : ['fortran'])"), Strings{"c"});
}

TEST(MesonLanguages, CanBeAddedLater) {
  EXPECT_EQ(meson_languages("if add_languages('fortran', required: false)\nendif"),
            Strings{"fortran"});
}

TEST(MesonLanguages, ACommentIsSkipped) {
  EXPECT_EQ(meson_languages("project('a', # it's not 'fortran'\n 'c')"), Strings{"c"});
}

TEST(MesonLanguages, AStringHoldsNoCallAndNoComment) {
  EXPECT_EQ(meson_languages(R"(a = '''add_languages('fortran')\'''
    b = 'it\'s #' + add_languages('c'))"),
            Strings{"c"});
}

TEST(MesonLanguages, OtherCallsDoNotCount) {
  EXPECT_EQ(meson_languages("meson.get_compiler('fortran')\nadd_languages(get_option('fortran'))"),
            Strings{});
}

TEST(MesonLanguages, TextThatBreaksOffEndsTheSearch) {
  for (const char* text : {"project(", "project('a\\", "'''", "project(]]", "#"})
    EXPECT_EQ(meson_languages(text), Strings{}) << text;
}

}  // namespace
}  // namespace felloe::recipe
