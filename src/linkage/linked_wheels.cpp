#include "linkage/linked_wheels.hpp"

#include "base/error.hpp"

namespace felloe::linkage {
namespace {

constexpr unsigned format_version = 1;

std::string member_of(const wheel::Wheel& wheel) {
  return wheel.dist_info() + "/linked-wheels.json";
}

}  // namespace

std::vector<LinkedWheel> read_linked_wheels(const wheel::Wheel& wheel) {
  const std::string member = member_of(wheel);
  if (!wheel.find(member)) return {};
  const Json file = parse_json(wheel.content(member).text(), member);
  return within(member, [&] {
    if (file.at("format").get<unsigned>() != format_version) return std::vector<LinkedWheel>{};
    return file.at("wheels").get<std::vector<LinkedWheel>>();
  });
}

void write_linked_wheels(wheel::Wheel& wheel, const std::vector<LinkedWheel>& linked) {
  const std::string member = member_of(wheel);
  const std::string text = pretty_json({{"format", format_version}, {"wheels", linked}});
  if (!wheel.find(member)) {
    wheel.add(member, ByteView(text));
  } else if (wheel.content(member).text() != text) {
    wheel.replace(member, ByteView(text));
  }
}

}  // namespace felloe::linkage
