#include "linkage/elf/format.hpp"

#include "linkage/elf/binary.hpp"
#include "linkage/elf/linkage.hpp"
#include "linkage/elf/names.hpp"

namespace felloe::linkage {
namespace {

class ElfFormat : public Format {
 public:
  Conventions conventions() const override {
    return {.system_name = "Linux",
            .search_hint =
                "give its path, or add its folder to LD_LIBRARY_PATH "
                "(repair.library-path in a recipe)",
            .lists_bundled_gpu_code = false};
  }

  std::string machine_name(const Target& target) const override { return name_of(target.arch); }

  std::map<std::string, std::string> marker_values(const Target& target) const override {
    return {{"os_name", "posix"},
            {"sys_platform", "linux"},
            {"platform_system", "Linux"},
            {"platform_machine", name_of(target.arch)}};
  }

  Strings read_exports(ByteView bytes) const override { return ElfBinary(bytes).export_names(); }

  bool has_magic(ByteView head) const override { return elf::has_magic(head); }

  bool is_binary(ByteView bytes) const override {
    const auto identity = elf::identify(bytes);
    return identity && identity->linked();
  }

  LinkInfo read_link_info(ByteView bytes) const override {
    const ElfBinary binary(bytes);
    return {binary.arch(), binary.elf.is_program(), binary.needed(), binary.search_path()};
  }

  std::vector<fs::path> own_search_folders(const LinkInfo& info,
                                           const fs::path& folder) const override {
    std::vector<fs::path> folders;
    for (const std::string& entry : info.search_path) {
      const std::string plain = replace_all(entry, "${ORIGIN}", "$ORIGIN");
      folders.emplace_back(replace_all(plain, "$ORIGIN", folder.string()));
    }
    return folders;
  }

  std::string library_key(std::string_view name) const override { return std::string(name); }

  bool name_matches(const Strings& patterns, std::string_view name) const override {
    return glob_match_any(patterns, name);
  }

  bool is_library_name(std::string_view name) const override { return is_so_name(name); }
  std::string original_name(std::string_view name) const override { return without_so_hash(name); }

  std::optional<std::string> trait(std::string_view name, Trait trait) const override {
    return so_trait(name, trait);
  }

  bool can_strip(ByteView bytes) const override { return has_symbols(ElfBinary(bytes)); }
  std::map<std::string, std::string> strip_variables(ByteView) const override { return {}; }

  bool survived_strip(ByteView before, const fs::path& after) const override {
    return loads_alike(ElfBinary(before), after);
  }

  std::unique_ptr<WheelLinkage> open(const wheel::Wheel& wheel,
                                     const OpenOptions& options) const override {
    return open_elf_wheel(wheel, options);
  }
};

}  // namespace

const Format& elf_format() {
  static const ElfFormat format;
  return format;
}

}  // namespace felloe::linkage
