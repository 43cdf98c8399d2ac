// By its first byte: a version, a specifier, a requirement, a wheel's name, JSON, or the METADATA,
// WHEEL and RECORD of a wheel, between form feeds. What felloe writes, it must read back.
#include "base/json.hpp"
#include "target.hpp"
#include "wheel/record.hpp"
#include "wheel/requirement.hpp"
#include "wheel/stable_name.hpp"
#include "wheel/version.hpp"
#include "wheel/wheel.hpp"
#include "zip/inflate.hpp"
#include "zip/writer.hpp"

namespace felloe::fuzz {
namespace {

using namespace wheel;

void check_version(std::string_view text) {
  const Version version = Version::parse(text);
  require(Version::try_parse(version.text()) == version, "a version's normal form is equal to it");
}

void check_specifier(std::string_view text) {
  const auto halves = split_once(text, "\f");
  const SpecifierSet set = SpecifierSet::parse(halves ? halves->first : text);
  set.contains(Version::parse(halves ? halves->second : "1.0"));
}

void check_requirement(std::string_view text) {
  accepts([&] { requirement_name(text); });
  const Requirement requirement = Requirement::parse(text);
  requirement.marker_extras();
  const std::string written = requirement.text();
  require(must("a written requirement is read",
               [&] { return Requirement::parse(written).text(); }) == written,
          "a written requirement means the same");
}

void check_name(const std::string& text) {
  stable_name(text);
  const std::string name = WheelName::parse(text).file_name();
  require(
      must("a written name is read", [&] { return WheelName::parse(name).file_name(); }) == name,
      "a written name means the same");
}

void check_json(std::string_view text) {
  const std::string written = compact_json(parse_json(text, "it"));
  must("written JSON is read", [&] { return parse_json(written, "it"); });
}

void check_headers(std::string_view text) {
  Metadata metadata = Metadata::parse(text);
  require(metadata.text() == text, "metadata keeps its bytes");
  const Strings values{"one", "two"};
  const auto name = metadata.get("Name");
  metadata.set_all("Requires-Dist", values);
  const Metadata again = Metadata::parse(metadata.text());
  require(again.get_all("Requires-Dist") == values && again.get("Name") == name,
          "an edit of metadata changes its own key alone");
}

void check_wheel(const Strings& files) {
  const fs::path path = scratch_folder() / "demo-1.0-py3-none-any.whl";
  zip::Writer writer(path);
  const auto add = [&](const std::string& name, std::string_view text) {
    const ByteView bytes(text);
    writer.begin({.name = name, .crc = zip::update_crc(0, bytes), .size = bytes.size()});
    writer.append(bytes);
  };
  add("demo/a.py", "a");
  add("demo-1.0.data/scripts/b", "b");
  add("demo-1.0.dist-info/METADATA", files[0]);
  add("demo-1.0.dist-info/WHEEL", files[1]);
  add("demo-1.0.dist-info/RECORD", files[2]);
  writer.commit();

  Wheel wheel = Wheel::open(path);
  wheel.set_name_and_version("other", "2+cpu");
  wheel.set_platform_tags({"linux_x86_64"});
  const fs::path written = wheel.write(scratch_folder(), {.level = 0});
  must("a written wheel is read", [&] { return Wheel::open(written); });
}

void check_files(std::string_view text) {
  const Strings files = split(text, "\f");
  if (files.size() == 3) return check_wheel(files);
  check_headers(text);
  read_record(text, [](const RecordRow&) {});
}

}  // namespace

void run(ByteView input) {
  const std::string_view text = input.from(1).text();
  switch (input.text()[0]) {
    case 'V':
      return check_version(text);
    case 'S':
      return check_specifier(text);
    case 'R':
      return check_requirement(text);
    case 'N':
      return check_name(std::string(text));
    case 'J':
      return check_json(text);
    default:
      return check_files(text);
  }
}

}  // namespace felloe::fuzz
