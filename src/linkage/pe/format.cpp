#include "linkage/pe/format.hpp"

#include "linkage/pe/binary.hpp"
#include "linkage/pe/linkage.hpp"
#include "linkage/pe/names.hpp"

namespace felloe::linkage {
namespace {

class PeFormat : public Format {
 public:
  Conventions conventions() const override {
    return {.system_name = "Windows",
            .search_hint =
                "give its path, or its folder with --add-path "
                "(repair.library-path in a recipe)",
            .lists_bundled_gpu_code = true};
  }

  std::string machine_name(const Target& target) const override { return target.tag(); }

  std::map<std::string, std::string> marker_values(const Target&) const override {
    return {{"os_name", "nt"}, {"sys_platform", "win32"}, {"platform_system", "Windows"}};
  }

  Strings read_exports(ByteView bytes) const override { return PeBinary(bytes).export_names(); }

  bool has_magic(ByteView head) const override { return pe::has_magic(head); }
  bool is_binary(ByteView bytes) const override { return pe::is_image(bytes); }

  LinkInfo read_link_info(ByteView bytes) const override {
    const PeBinary binary(bytes);
    LinkInfo info{.is_program = !binary.pe.is_library(), .needed = binary.needed()};
    if (const auto target = Target::from_tag(binary.pe.platform())) info.arch = target->arch;
    return info;
  }

  // No PE file has a search path of its own.
  std::vector<fs::path> own_search_folders(const LinkInfo&, const fs::path&) const override {
    return {};
  }

  std::string library_key(std::string_view name) const override { return dll_key(name); }

  bool name_matches(const Strings& patterns, std::string_view name) const override {
    return matches_any_case(patterns, name);
  }

  bool is_library_name(std::string_view name) const override {
    return matches_any_case({"*.dll", "*.pyd"}, name);
  }

  std::string original_name(std::string_view name) const override { return without_dll_hash(name); }

  std::optional<std::string> trait(std::string_view name, Trait trait) const override {
    return dll_trait(name, trait);
  }

  // Stripping would cost a signed file its signature.
  bool can_strip(ByteView bytes) const override {
    if (!pe::is_image(bytes)) return false;
    const pe::File file(bytes);
    return file.header().symbol_table != 0 && file.certificates().empty();
  }

  // strip stamps the file with the current time unless it is told another.
  std::map<std::string, std::string> strip_variables(ByteView bytes) const override {
    return {{"SOURCE_DATE_EPOCH", std::to_string(pe::File(bytes).header().timestamp)}};
  }

  // The loader and strip read the same section table, so they cannot disagree.
  bool survived_strip(ByteView, const fs::path&) const override { return true; }

  std::unique_ptr<WheelLinkage> open(const wheel::Wheel& wheel,
                                     const OpenOptions& options) const override {
    return open_pe_wheel(wheel, options);
  }
};

}  // namespace

const Format& pe_format() {
  static const PeFormat format;
  return format;
}

}  // namespace felloe::linkage
