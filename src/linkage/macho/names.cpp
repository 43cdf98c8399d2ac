#include "linkage/macho/names.hpp"

#include "base/path.hpp"
#include "linkage/format.hpp"

namespace felloe::linkage {

std::optional<std::string> after_prefix(std::string_view path, std::string_view prefix) {
  if (!path.starts_with(prefix)) return std::nullopt;
  path.remove_prefix(prefix.size());
  if (!path.empty() && !path.starts_with('/')) return std::nullopt;
  while (path.starts_with('/')) path.remove_prefix(1);
  return std::string(path);
}

std::string from_loader(const std::string& folder, const std::string& target) {
  const std::string relative = fs::path(target).lexically_relative(folder).generic_string();
  return std::string(loader_path) + (relative == "." ? "" : "/" + relative);
}

bool is_system_dylib(std::string_view name) {
  return after_prefix(name, "/usr/lib") || after_prefix(name, "/System");
}

bool is_dylib_name(std::string_view name) {
  return name.ends_with(".dylib") || name.ends_with(".so");
}

std::optional<std::string> dylib_trait(std::string_view name, Trait trait) {
  static const TraitTable table("dylibs.toml");
  if (trait == Trait::system && is_system_dylib(name)) return "";
  return table.find(base_name(name), trait);
}

}  // namespace felloe::linkage
