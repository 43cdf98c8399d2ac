#include "linkage/pe/format.hpp"

#include <algorithm>

#include "binary/pe/tables.hpp"

namespace felloe::linkage {
namespace {

class PeFormat : public Format {
 public:
  bool has_magic(ByteView head) const override { return pe::has_magic(head); }
  bool is_binary(ByteView bytes) const override { return pe::is_image(bytes); }

  LinkInfo read_link_info(ByteView bytes) const override {
    const pe::File file(bytes);
    LinkInfo info{.is_program = !file.is_library()};
    if (const auto target = Target::from_tag(file.platform())) info.arch = target->arch;
    for (const pe::Import& import : file.imports()) info.needed.push_back(import.name);
    extend(info.needed, pe::exports(file).forwarded_to);
    return info;
  }

  // No PE file has a search path of its own.
  std::vector<fs::path> own_search_folders(const LinkInfo&, const fs::path&) const override {
    return {};
  }

  std::string library_key(std::string_view name) const override {
    return to_lower(name) + (contains(name, ".") ? "" : ".dll");
  }

  bool name_matches(const Strings& patterns, std::string_view name) const override {
    const std::string lower = to_lower(name);
    return std::ranges::any_of(
        patterns, [&](const std::string& pattern) { return glob_match(to_lower(pattern), lower); });
  }

  bool is_library_name(std::string_view name) const override {
    return name_matches({"*.dll", "*.pyd"}, name);
  }

  // "zlib1-0123456789abcdef0123456789abcdef.dll" gives "zlib1.dll".
  std::string original_name(std::string_view name) const override {
    constexpr std::size_t digits = 32;
    const std::size_t dot = std::min(name.rfind('.'), name.size());
    const std::size_t dash = name.substr(0, dot).find_last_not_of("0123456789abcdef");
    if (dash == name.npos || name[dash] != '-' || dot - dash != digits + 1) {
      return std::string(name);
    }
    return std::string(name.substr(0, dash)).append(name.substr(dot));
  }
};

}  // namespace

const Format& pe_format() {
  static const PeFormat format;
  return format;
}

}  // namespace felloe::linkage
