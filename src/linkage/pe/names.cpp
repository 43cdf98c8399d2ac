#include "linkage/pe/names.hpp"

#include <algorithm>

namespace felloe::linkage {

std::optional<std::string> dll_trait(std::string_view name, Trait trait) {
  static const TraitTable table("dlls.toml", dll_key);
  // Windows and its drivers have nothing under a hashed name.
  const bool exact = trait == Trait::system || trait == Trait::driver;
  return table.find(exact ? dll_key(name) : without_dll_hash(dll_key(name)), trait);
}

std::string dll_key(std::string_view name) {
  return to_lower(name) + (contains(name, ".") ? "" : ".dll");
}

std::string without_dll_hash(std::string_view name) {
  constexpr std::size_t digits = 32;
  const std::size_t dot = std::min(name.rfind('.'), name.size());
  const std::size_t dash = name.substr(0, dot).find_last_not_of("0123456789abcdef");
  if (dash == name.npos || name[dash] != '-' || dot - dash != digits + 1) return std::string(name);
  return std::string(name.substr(0, dash)).append(name.substr(dot));
}

bool matches_any_case(const Strings& patterns, std::string_view name) {
  const std::string lower = to_lower(name);
  return std::ranges::any_of(
      patterns, [&](const std::string& pattern) { return glob_match(to_lower(pattern), lower); });
}

bool is_pe_name(std::string_view name) {
  return matches_any_case({"*.pyd", "*.dll", "*.exe"}, name);
}

bool is_python_dll(std::string_view name) {
  static const Strings names{
      "python[23].dll",         "python3t.dll",   "python[23][0-9].dll", "python3[0-9][0-9].dll",
      "python3[0-9][0-9]t.dll", "libpypy*-c.dll", "python-native.dll"};
  return glob_match_any(names, replace_all(dll_key(name), "_d.dll", ".dll"));
}

std::optional<unsigned> oldest_python(const wheel::WheelName& wheel) {
  std::optional<unsigned> oldest;
  for (const std::string& tag : wheel.python_tags) {
    const auto minor = glob_match("??3?*", tag) ? parse_number(tag.substr(3)) : std::nullopt;
    if (minor && (!oldest || *minor < *oldest)) oldest = *minor;
  }
  return oldest;
}

bool comes_with_python(std::string_view name, const wheel::WheelName& wheel) {
  const std::string key = dll_key(name);
  if (key == "vcruntime140.dll" || is_python_dll(key)) return true;
  const bool pypy = wheel.python_tags.front().starts_with("pp");
  return key == "vcruntime140_1.dll" && !pypy && oldest_python(wheel).value_or(8) >= 8;
}

}  // namespace felloe::linkage
