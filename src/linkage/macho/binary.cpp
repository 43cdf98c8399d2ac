#include "linkage/macho/binary.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "binary/macho/symbols.hpp"
#include "linkage/format.hpp"

namespace felloe::linkage {
namespace {

Section::Kind kind_of(const macho::Section& section) {
  if (section.segment == "__DWARF") return Section::Kind::debug_information;
  return section.has_code ? Section::Kind::machine_code : Section::Kind::data;
}

template <typename List>
void sort_without_repeats(List& list) {
  std::ranges::sort(list);
  list.erase(std::unique(list.begin(), list.end()), list.end());
}

}  // namespace

MachoBinary::MachoBinary(ByteView content, const std::vector<Arch>& wanted)
    : Binary(content), images(macho::File(content).images()) {
  const auto is_other = [&](const macho::Image& image) {
    return std::ranges::none_of(wanted, [&](Arch arch) { return image.arch() == arch; });
  };
  if (!std::ranges::all_of(images, is_other)) std::erase_if(images, is_other);
}

std::string MachoBinary::name_in_chain(const fs::path& found_at) const {
  const std::string place = distribution.empty() ? found_at.parent_path().string() : distribution;
  return place.empty() ? member : fmt::format("{} ({})", file_name(), place);
}

std::string MachoBinary::file_name() const {
  return member.empty() ? file.filename().string() : std::string(base_name(member));
}

std::vector<Section> MachoBinary::sections() const {
  std::vector<Section> all;
  for (const macho::Image& image : images) {
    const auto start = static_cast<std::uint64_t>(image.bytes().data() - bytes.data());
    for (const macho::Section& section : image.sections()) {
      if (!section.is_in_file) continue;
      all.push_back({section.segment + "," + section.name, kind_of(section), start + section.offset,
                     section.size, section.size});
    }
    for (const macho::Segment& segment : image.segments()) {
      if (segment.name != "__LINKEDIT") continue;
      all.push_back({segment.name, Section::Kind::symbol_table, start + segment.offset,
                     segment.file_size, segment.file_size});
    }
  }
  return all;
}

std::vector<macho::Library> MachoBinary::libraries() const {
  std::vector<macho::Library> all;
  for (const macho::Image& image : images) {
    for (const macho::Library& library : image.libraries()) {
      const auto known = std::ranges::find(all, library.name, &macho::Library::name);
      if (known == all.end()) {
        all.push_back(library);
      } else if (!library.is_weak) {
        known->is_weak = false;
      }
    }
  }
  return all;
}

Strings MachoBinary::needed() const {
  Strings names;
  for (const macho::Library& library : libraries()) names.push_back(library.name);
  return names;
}

Strings MachoBinary::search_path() const {
  Strings entries;
  for (const macho::Image& image : images) {
    for (const std::string& entry : image.rpaths()) {
      if (!has(entries, entry)) entries.push_back(entry);
    }
  }
  return entries;
}

const Strings& MachoBinary::exports() const {
  if (exports_) return *exports_;
  Strings names;
  for (const macho::Image& image : images) extend(names, macho::exports(image));
  sort_without_repeats(names);
  return exports_.emplace(std::move(names));
}

SymbolNames MachoBinary::symbol_names() const {
  SymbolNames names{.exports = {exports().begin(), exports().end()}};
  for (const macho::Image& image : images) {
    for (const macho::Import& import : macho::imports(image)) {
      if (!import.is_weak && import.library != macho::from_weak_definition)
        names.imports.push_back(import.name);
    }
  }
  sort_without_repeats(names.imports);
  return names;
}

const macho::Image* MachoBinary::image_for(Arch arch) const {
  const auto found = std::ranges::find(images, arch, &macho::Image::arch);
  return found == images.end() ? nullptr : &*found;
}

}  // namespace felloe::linkage
