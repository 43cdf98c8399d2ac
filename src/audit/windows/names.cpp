#include "audit/windows/names.hpp"

#include <algorithm>

#include "audit/name_groups.hpp"

namespace felloe::audit::windows {

std::optional<std::string> dll_kind(std::string_view name, Kind kind) {
  static const NameGroups<Kind> groups("dlls.txt",
                                       {{"system", Kind::system},
                                        {"driver", Kind::driver},
                                        {"gpu", Kind::gpu},
                                        {"runtime", Kind::runtime},
                                        {"debug-runtime", Kind::debug_runtime},
                                        {"openmp", Kind::openmp},
                                        {"dispatcher", Kind::dispatcher}},
                                       dll_key);
  // Windows and its drivers have nothing under a hashed name.
  const bool exact = kind == Kind::system || kind == Kind::driver;
  return groups.find(exact ? dll_key(name) : unmangled(dll_key(name)), kind);
}

std::string dll_key(std::string_view name) {
  return to_lower(name) + (contains(name, ".") ? "" : ".dll");
}

std::string unmangled(std::string_view name) {
  constexpr std::size_t digits = 32;
  const std::size_t dot = std::min(name.rfind('.'), name.size());
  const std::size_t dash = name.substr(0, dot).find_last_not_of("0123456789abcdef");
  if (dash == name.npos || name[dash] != '-' || dot - dash != digits + 1) return std::string(name);
  return std::string(name.substr(0, dash)).append(name.substr(dot));
}

bool matches_any(const Strings& patterns, std::string_view name) {
  const std::string lower = to_lower(name);
  return std::ranges::any_of(
      patterns, [&](const std::string& pattern) { return glob_match(to_lower(pattern), lower); });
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

bool is_windows_platform(std::string_view tag) {
  return tag == "win32" || tag == "win_amd64" || tag == "win_arm64";
}

bool is_windows_wheel(const wheel::WheelName& wheel) {
  return std::ranges::any_of(wheel.platform_tags, is_windows_platform);
}

}  // namespace felloe::audit::windows
