#include "missing/providers.hpp"

#include <algorithm>

#include "base/data_file.hpp"
#include "base/error.hpp"

namespace felloe::missing {
namespace {

const Json& data() {
  static const Json file = read_data_file("providers.toml");
  return file;
}

std::vector<Provider> read_providers() {
  std::vector<Provider> all;
  for (const std::string table : {"toolchain", "checked", "unchecked"}) {
    for (const auto& [name, entry] : data().at(table).items()) {
      Provider provider{.name = name,
                        .is_package = table != "toolchain",
                        .is_checked = table != "unchecked",
                        .needs_cuda = entry.value("cuda", false),
                        .needs_fortran = entry.value("fortran", false),
                        .companions = split_words(entry.value("with", "")),
                        .header_folder = entry.value("header-folder", "")};
      for (const Kind kind : all_values<Kind>())
        provider.names[kind] = split_words(entry.value(name_of(kind), ""));
      all.push_back(std::move(provider));
    }
  }
  return all;
}

bool supplies(const Provider& provider, const Need& need) {
  const Strings& names = provider.names.at(need.kind);
  if (need.kind == Kind::header) return glob_match_any(names, need.name);
  if (need.kind != Kind::cmake) return has(names, need.name);
  // CMake finds NAME-config.cmake however a project spells the name.
  return std::ranges::any_of(
      names, [&](const std::string& name) { return to_lower(name) == to_lower(need.name); });
}

}  // namespace

std::string describe(const Need& need) {
  switch (need.kind) {
    case Kind::header:
      return "the header " + need.name;
    case Kind::library:
      return "the library -l" + need.name;
    case Kind::pkg_config:
      return "the pkg-config package " + need.name;
    case Kind::cmake:
      return "the CMake package " + need.name;
    case Kind::program:
      return "the program " + need.name;
  }
  fail("there are no words for this kind of need");
}

const std::vector<Provider>& providers() {
  static const std::vector<Provider> all = read_providers();
  return all;
}

const Provider* provider_of(const Need& need) {
  for (const Provider& provider : providers()) {
    if (supplies(provider, need)) return &provider;
  }
  return nullptr;
}

std::string suggested_cuda() {
  return data().at("suggested-cuda").text();
}

}  // namespace felloe::missing
