#include "linkage/stable_abi.hpp"

#include "base/data_file.hpp"
#include "model/series.hpp"

namespace felloe::linkage {
namespace {

std::map<std::string, unsigned, std::less<>> read_stable_abi() {
  std::map<std::string, unsigned, std::less<>> added;
  const Json data = read_data_file("stable_abi.toml");
  for (const auto& [version, names] : data.items()) {
    const unsigned minor = Json(version).get<Series>().minor;
    for (std::string& name : split_words(names.text())) added.emplace(std::move(name), minor);
  }
  return added;
}

}  // namespace

std::optional<unsigned> stable_abi_since(std::string_view symbol) {
  static const auto added = read_stable_abi();
  const auto found = added.find(symbol);
  return found == added.end() ? std::nullopt : std::optional(found->second);
}

bool knows_stable_abi_of(unsigned minor) {
  static const unsigned in_development =
      Json(read_data_file("stable_abi.toml").items().back().first).get<Series>().minor;
  return minor < in_development;
}

}  // namespace felloe::linkage
