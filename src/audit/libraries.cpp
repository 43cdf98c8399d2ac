#include "audit/libraries.hpp"

#include "audit/name_groups.hpp"
#include "audit/policy.hpp"

namespace felloe::audit {

std::optional<std::string> library_trait(std::string_view name, Trait trait) {
  static const NameGroups<Trait> groups("libraries.txt", {{"driver", Trait::driver},
                                                          {"gpu", Trait::gpu},
                                                          {"python", Trait::python},
                                                          {"glibc", Trait::glibc},
                                                          {"openmp", Trait::openmp},
                                                          {"dispatcher", Trait::dispatcher},
                                                          {"host-bound", Trait::host_bound}});
  return groups.find(without_hash(base_name(name)), trait);
}

bool is_driver_library(std::string_view soname) {
  return library_trait(soname, Trait::driver).has_value();
}

std::string without_hash(std::string_view name) {
  const std::size_t dot = std::min(name.find('.'), name.size());
  std::string_view stem = name.substr(0, dot);
  while (stem.size() > 9 && stem.find_last_not_of("0123456789abcdef") == stem.size() - 9 &&
         stem[stem.size() - 9] == '-') {
    stem.remove_suffix(9);
  }
  return std::string(stem).append(name.substr(dot));
}

bool is_bundled_name(std::string_view path) {
  return without_hash(base_name(path)) != base_name(path);
}

bool is_library_name(std::string_view name) {
  const std::size_t suffix = name.rfind(".so");
  if (suffix == std::string_view::npos) return false;
  const std::string_view rest = name.substr(suffix + 3);
  return rest.empty() || (rest[0] == '.' && rest.find_first_not_of(".0123456789") == rest.npos);
}

std::string_view base_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

}  // namespace felloe::audit
