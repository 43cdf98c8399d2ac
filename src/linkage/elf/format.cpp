#include "linkage/elf/format.hpp"

#include "binary/elf/file.hpp"

namespace felloe::linkage {
namespace {

class ElfFormat : public Format {
 public:
  bool has_magic(ByteView head) const override { return elf::has_magic(head); }

  bool is_binary(ByteView bytes) const override {
    const auto identity = elf::identify(bytes);
    return identity && identity->linked();
  }

  LinkInfo read_link_info(ByteView bytes) const override {
    const elf::File file(bytes);
    const elf::Linking& linking = file.linking();
    return {find_named<Arch>(file.identity().architecture()), file.is_program(), linking.needed,
            split(linking.runpath.value_or(linking.rpath.value_or("")), ":")};
  }

  std::vector<fs::path> own_search_folders(const LinkInfo& info,
                                           const fs::path& folder) const override {
    std::vector<fs::path> folders;
    for (const std::string& entry : info.search_path) {
      folders.emplace_back(
          replace_all(replace_all(entry, "${ORIGIN}", "$ORIGIN"), "$ORIGIN", folder.string()));
    }
    return folders;
  }

  std::string library_key(std::string_view name) const override { return std::string(name); }

  bool name_matches(const Strings& patterns, std::string_view name) const override {
    return glob_match_any(patterns, name);
  }

  // "libfoo.so", "libfoo.so.1.2" or "_core.abi3.so", but not "libfoo.so.debug".
  bool is_library_name(std::string_view name) const override {
    const std::size_t suffix = name.rfind(".so");
    if (suffix == std::string_view::npos) return false;
    const std::string_view rest = name.substr(suffix + 3);
    return rest.empty() || (rest[0] == '.' && rest.find_first_not_of(".0123456789") == rest.npos);
  }

  // "libgomp-a34b3233.so.1.0.0" gives "libgomp.so.1.0.0".
  std::string original_name(std::string_view name) const override {
    const std::size_t dot = std::min(name.find('.'), name.size());
    std::string_view stem = name.substr(0, dot);
    while (stem.size() > 9 && stem.find_last_not_of("0123456789abcdef") == stem.size() - 9 &&
           stem[stem.size() - 9] == '-') {
      stem.remove_suffix(9);
    }
    return std::string(stem).append(name.substr(dot));
  }
};

}  // namespace

const Format& elf_format() {
  static const ElfFormat format;
  return format;
}

}  // namespace felloe::linkage
