#include "base/format.hpp"
#include "binary/macho/file.hpp"
#include "binary/macho/symbols.hpp"
#include "diff/outline.hpp"

namespace felloe::diff {
namespace {

// `start` tells the slices of a universal file apart.
void add_image(const macho::Image& image, const std::string& start, BinaryOutline& outline) {
  const auto add_part = [&](const std::string& name, std::uint64_t offset, std::uint64_t size) {
    outline.add_section(start + name, size, image.bytes().sub(offset, size));
  };
  add_part("(load commands)", 0, image.commands_end());
  for (const macho::Section& section : image.sections()) {
    const std::string name = section.segment + "," + section.name;
    if (section.is_in_file) {
      add_part(name, section.offset, section.size);
    } else {
      outline.add_section(start + name, section.size, {});
    }
  }
  for (const macho::Segment& segment : image.segments()) {
    if (segment.name == "__LINKEDIT") add_part(segment.name, segment.offset, segment.file_size);
  }

  const auto add_fact = [&](const char* kind, std::string_view value) {
    outline.add_fact(start + kind, value);
  };
  outline.add_fact("architecture", macho::arch_name(image));
  add_fact("UUID", image.uuid());
  add_fact("install name", image.install_name());
  if (const auto oldest = image.minimum_macos()) add_fact("needs macOS", oldest->text());
  if (image.find(macho::lc::signature) != nullptr) add_fact("has", "a signature");
  for (const std::string& entry : image.rpaths()) add_fact("rpath", entry);
  for (const macho::Library& library : image.libraries()) add_fact("needs", library.name);
  for (const std::string& name : macho::exports(image)) add_fact("exports", name);
  for (const macho::Import& import : macho::imports(image)) add_fact("imports", import.name);
}

}  // namespace

BinaryOutline macho_outline(ByteView bytes) {
  const macho::File file(bytes);
  BinaryOutline outline;
  for (const macho::Image& image : file.images())
    add_image(image, macho::is_universal(bytes) ? macho::arch_name(image) + " " : "", outline);
  return outline;
}

}  // namespace felloe::diff
