#include "missing/path_trap.hpp"

#include <set>

#include "base/error.hpp"
#include "missing/dead_link.hpp"

namespace felloe::missing {
namespace {

// Only felloe follows this link, to learn whether that leaves a trace.
constexpr const char* control_link = ".control";

std::string link_name(const Need& need) {
  switch (need.kind) {
    case Kind::header:
      // A lookup of openssl/ssl.h follows a link named openssl.
      return need.name.substr(0, need.name.find('/'));
    case Kind::library:
      return "lib" + need.name + ".so";
    case Kind::cmake:
      return to_lower(need.name) + "-config.cmake";
    case Kind::pkg_config:
    case Kind::program:
      return need.name;
  }
  fail("there is no link for this kind of need");
}

std::vector<Need> trapped_needs() {
  std::vector<Need> needs;
  for (const Kind kind : {Kind::program, Kind::cmake, Kind::header, Kind::library}) {
    for (const Provider& provider : providers()) {
      for (const std::string& name : provider.names.at(kind)) {
        if (!contains(link_name({kind, name}), "*")) needs.push_back({kind, name});
      }
    }
  }
  return needs;
}

}  // namespace

void make_path_trap(const fs::path& folder) {
  fs::create_directories(folder);
  std::set<std::string> names{control_link};
  for (const Need& need : trapped_needs()) names.insert(link_name(need));
  for (const std::string& name : names) make_dead_link(folder / name);
}

std::vector<Need> read_path_trap(const fs::path& folder) {
  std::vector<Need> needs = trapped_needs();
  const bool leaves_traces =
      !fs::exists(folder / control_link) && was_followed(folder / control_link);
  if (leaves_traces)
    std::erase_if(needs, [&](const Need& need) { return !was_followed(folder / link_name(need)); });
  return needs;
}

}  // namespace felloe::missing
