#include "linkage/macho/format.hpp"

#include <algorithm>

#include "binary/macho/symbols.hpp"
#include "linkage/macho/binary.hpp"
#include "linkage/macho/linkage.hpp"
#include "linkage/macho/names.hpp"
#include "linkage/paths.hpp"

namespace felloe::linkage {
namespace {

class MachoFormat : public Format {
 public:
  Conventions conventions() const override {
    return {
        .system_name = "macOS",
        .search_hint =
            "give its path, or its folder in DYLD_LIBRARY_PATH (repair.library-path in a recipe)",
        .strip_program = "llvm-strip",
        .strip_option = "-x"};
  }

  std::string machine_name(const Target& target) const override { return target.arch_name(); }

  std::map<std::string, std::string> marker_values(const Target& target) const override {
    std::map<std::string, std::string> values{
        {"os_name", "posix"}, {"sys_platform", "darwin"}, {"platform_system", "Darwin"}};
    if (!target.is_universal) values["platform_machine"] = target.arch_name();
    return values;
  }

  bool has_magic(ByteView head) const override { return macho::has_magic(head); }
  bool is_binary(ByteView bytes) const override { return macho::is_loadable(bytes); }
  Strings read_exports(ByteView bytes) const override { return MachoBinary(bytes).export_names(); }

  // The libraries go by their file names, since the repair looks for those.
  LinkInfo read_link_info(ByteView bytes) const override {
    const MachoBinary binary(bytes);
    LinkInfo info{.is_program = binary.is_program(), .search_path = binary.search_path()};
    if (binary.images.size() == 1) info.arch = binary.images.front().arch();
    for (const std::string& name : binary.needed()) {
      if (is_system_dylib(name)) continue;
      info.needed.emplace_back(name.starts_with('/') ? name : base_name(name));
    }
    return info;
  }

  std::vector<fs::path> own_search_folders(const LinkInfo& info,
                                           const fs::path& folder) const override {
    std::vector<fs::path> folders;
    for (const std::string& entry : info.search_path) {
      if (const auto rest = after_prefix(entry, loader_path)) {
        folders.push_back((folder / *rest).lexically_normal());
      } else if (entry.starts_with('/')) {
        folders.emplace_back(entry);
      }
    }
    return folders;
  }

  std::string library_key(std::string_view name) const override {
    return std::string(base_name(name));
  }

  // As in delocate, a pattern with no wildcard may be any part of the name.
  bool name_matches(const Strings& patterns, std::string_view name) const override {
    return std::ranges::any_of(patterns, [&](const std::string& pattern) {
      if (!is_glob(pattern)) return contains(name, pattern);
      return glob_match(pattern, name) || glob_match(pattern, base_name(name));
    });
  }

  bool is_library_name(std::string_view name) const override { return is_dylib_name(name); }
  std::string original_name(std::string_view name) const override { return std::string(name); }

  std::optional<std::string> trait(std::string_view name, Trait trait) const override {
    return dylib_trait(name, trait);
  }

  bool can_strip(ByteView bytes) const override {
    return macho::is_loadable(bytes) &&
           std::ranges::any_of(macho::File(bytes).images(), macho::has_local_symbols);
  }

  std::map<std::string, std::string> strip_variables(ByteView) const override { return {}; }

  bool survived_strip(ByteView before, const fs::path& after) const override {
    return read_exports(before) == read_exports(MappedFile(after).view());
  }

  std::unique_ptr<WheelLinkage> open(const wheel::Wheel& wheel,
                                     const OpenOptions& options) const override {
    return open_macho_wheel(wheel, options);
  }
};

}  // namespace

const Format& macho_format() {
  static const MachoFormat format;
  return format;
}

}  // namespace felloe::linkage
