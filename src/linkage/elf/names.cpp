#include "linkage/elf/names.hpp"

#include "linkage/format.hpp"

namespace felloe::linkage {

std::optional<std::string> so_trait(std::string_view name, Trait trait) {
  static const TraitTable table("libraries.toml");
  return table.find(without_so_hash(base_name(name)), trait);
}

std::string without_so_hash(std::string_view name) {
  const std::size_t dot = std::min(name.find('.'), name.size());
  std::string_view stem = name.substr(0, dot);
  while (stem.size() > 9 && stem.find_last_not_of("0123456789abcdef") == stem.size() - 9 &&
         stem[stem.size() - 9] == '-') {
    stem.remove_suffix(9);
  }
  return std::string(stem).append(name.substr(dot));
}

bool is_so_name(std::string_view name) {
  const std::size_t suffix = name.rfind(".so");
  if (suffix == std::string_view::npos) return false;
  const std::string_view rest = name.substr(suffix + 3);
  return rest.empty() || (rest[0] == '.' && rest.find_first_not_of(".0123456789") == rest.npos);
}

}  // namespace felloe::linkage
