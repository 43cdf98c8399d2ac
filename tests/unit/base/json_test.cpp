#include "base/json.hpp"

#include <gtest/gtest.h>

#include "base/data_file.hpp"
#include "base/embedded.hpp"
#include "base/encoding.hpp"
#include "base/fields.hpp"
#include "base/secret.hpp"
#include "error_message.hpp"

namespace felloe {
namespace {

enum class Colour { red, dark_green };
constexpr auto names_of(Colour /*colour*/) {
  return enum_names("red", "dark-green");
}

struct Paint {
  Colour colour = Colour::red;
  int litres = 5;
  std::optional<std::string> brand;
};
FELLOE_FIELDS(Paint, colour, litres, brand)

struct Order {
  std::vector<Paint> paints;
  Secret pin;
};
FELLOE_FIELDS(Order, paints, pin)

Json parsed(std::string_view text) {
  return parse_json(text, "input");
}

TEST(Json, ObjectsKeepTheOrderOfTheirMembers) {
  const std::string text = R"({"z":1,"a":[true,null,-2,0.5],"m":"text"})";
  EXPECT_EQ(compact_json(parsed(text)), text);
}

TEST(Json, OnlyAListOfNamedPairsIsAnObject) {
  EXPECT_EQ(compact_json({{"a", 1}, {"b", 2}}), R"({"a":1,"b":2})");
  EXPECT_EQ(compact_json({{"a", 1}, {2, 3}}), R"([["a",1],[2,3]])");
}

TEST(Json, EqualNumbersAreEqualWhateverTheirType) {
  EXPECT_TRUE(Json(std::int64_t{7}) == Json(7U));
  EXPECT_FALSE(Json(1) == Json(true));
}

TEST(Json, ANumberThatDoesNotFitIsRefused) {
  EXPECT_EQ(error_message([] { Json(-1).get<unsigned>(); }),
            "error: the number -1 is out of range\n");
}

TEST(Json, AnErrorNamesTheWrongTypeButNotTheValue) {
  EXPECT_EQ(error_message([] { Json("hunter2").get<int>(); }),
            "error: a whole number was expected, and text was found\n");
}

TEST(Json, DeepNestingIsRefused) {
  EXPECT_EQ(error_message([] { parsed(std::string(200, '[') + std::string(200, ']')); }),
            "error: input passes the limit of 100 levels of nested JSON\n");
}

TEST(Json, BytesThatAreNotUtf8PrintAsReplacementCharacters) {
  EXPECT_EQ(compact_json("a\xff"), "\"a\xef\xbf\xbd\"");
}

TEST(NamedEnum, PrintsAndParsesByName) {
  EXPECT_EQ(fmt::format("{}", Colour::dark_green), "dark-green");
  EXPECT_EQ(find_named<Colour>("dark-green"), Colour::dark_green);
  EXPECT_EQ(find_named<Colour>("dark_green"), std::nullopt);
}

TEST(NamedEnum, AnUnknownNameInJsonListsTheChoices) {
  EXPECT_EQ(error_message([] { Json("blue").get<Colour>(); }),
            "error: \"blue\" is not one of red, dark-green\n");
}

TEST(Fields, NestedStructsSurviveWritingAndReading) {
  const std::string text =
      R"({"paints":[{"colour":"dark-green","litres":2,"brand":"x"}],"pin":""})";
  EXPECT_EQ(compact_json(parsed(text).get<Order>()), text);
}

TEST(Fields, AMissingFieldKeepsItsDefaultAndAnUnknownOneIsIgnored) {
  const auto paint = parsed(R"({"colour":"dark-green","gloss":true})").get<Paint>();
  EXPECT_EQ(compact_json(paint), R"({"colour":"dark-green","litres":5,"brand":null})");
}

TEST(Fields, OnlyAnObjectIsReadAsAStruct) {
  EXPECT_THROW(parsed("[]").get<Paint>(), Error);
}

TEST(Secret, IsWrittenAsAMaskAndReadBackEmpty) {
  const Json json = Order{.pin = Secret("1234")};
  EXPECT_EQ(json.at("pin").text(), "***");
  EXPECT_TRUE(json.get<Order>().pin.empty());
}

// Added secrets last for the whole process, so these use values that no other test has.
TEST(Secret, EachLineOfAnAddedValueIsMasked) {
  add_secret(Secret("quokka-one\nquokka-two"));
  EXPECT_EQ(mask_secrets("a quokka-two b"), "a *** b");
}

TEST(Secret, ALongerValueIsMaskedBeforeOneThatItContains) {
  add_secret(Secret("numbat"));
  add_secret(Secret("numbat-burrow"));
  EXPECT_EQ(mask_secrets("numbat-burrow"), "***");
}

TEST(Secret, MaskingATreeChangesOnlyItsTextValues) {
  add_secret(Secret("8675309"));
  EXPECT_EQ(compact_json(mask_texts(parsed(R"({"count":8675309,"lines":["pin 8675309"]})"))),
            R"({"count":8675309,"lines":["pin ***"]})");
}

TEST(Secret, TheUserAndPasswordOfAUrlAreMasked) {
  EXPECT_EQ(mask_secrets("https://me:p@ss@example.org/a@b"), "https://***@example.org/a@b");
}

TEST(DataFile, TablesKeepTheOrderOfTheFile) {
  EXPECT_EQ(compact_json(parse_data("z = [1, -2, 0.5]\n[m]\ny = true\nb = 'x'\n[[a]]\n", "data")),
            R"({"z":[1,-2,0.5],"m":{"y":true,"b":"x"},"a":[{}]})");
}

TEST(DataFile, AnErrorNamesTheFileAndTheLine) {
  EXPECT_TRUE(contains(error_message([] { parse_data("a = 1\nb =\n", "x.toml"); }), "x.toml:2: "));
  EXPECT_TRUE(
      contains(error_message([] { parse_data("a = 2020-01-01", "x.toml"); }), "x.toml: line 1"));
}

TEST(DataFile, EveryEmbeddedTomlFileParses) {
  for (const EmbeddedFile& file : embedded_files()) {
    if (!file.name.ends_with(".toml")) continue;
    EXPECT_FALSE(read_data_file(file.name).empty()) << file.name;
  }
}

TEST(Base64, BothAlphabetsDecodeToTheSameBytes) {
  const ByteView bytes(std::string_view("\xfb\xff"));
  EXPECT_EQ(to_base64(bytes), "+/8=");
  EXPECT_EQ(to_base64url(bytes), "-_8");
  EXPECT_EQ(from_base64("+/8="), "\xfb\xff");
  EXPECT_EQ(from_base64("-_8"), "\xfb\xff");
  EXPECT_EQ(from_base64("a*b"), std::nullopt);
}

}  // namespace
}  // namespace felloe
