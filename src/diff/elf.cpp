#include "binary/elf/notes.hpp"
#include "binary/elf/symbols.hpp"
#include "diff/outline.hpp"

namespace felloe::diff {
namespace {

void add_linking(const elf::File& file, BinaryOutline& outline) {
  const elf::Linking& linking = file.linking();
  outline.add_fact("architecture", file.identity().architecture());
  outline.add_fact("build id", elf::build_id(file));
  outline.add_fact("soname", linking.soname.value_or(""));
  outline.add_fact("rpath", linking.rpath.value_or(""));
  outline.add_fact("runpath", linking.runpath.value_or(""));
  outline.add_fact("interpreter", linking.interpreter.value_or(""));
  for (const std::string& needed : linking.needed) outline.add_fact("needs", needed);
  for (const elf::VersionNeed& need : linking.version_needs) {
    for (const elf::NeededVersion& version : need.versions)
      outline.add_fact("needs version", version.name);
  }
  for (const elf::Symbol& symbol : elf::dynamic_symbols(file)) {
    if (symbol.binding != elf::Binding::local)
      outline.add_fact(symbol.defined ? "exports" : "imports", symbol.name);
  }
}

}  // namespace

BinaryOutline elf_outline(ByteView bytes) {
  const elf::File file(bytes);
  const elf::Header& header = file.header();
  BinaryOutline outline;
  const auto add = [&](std::string_view name, std::uint64_t offset, std::uint64_t size) {
    outline.add_section(name, size, bytes.sub(offset, size));
  };
  add("(file header)", 0, file.encoding().header_size());
  add("(program headers)", header.segments_offset, file.segments().size() * header.segment_size);
  for (const elf::Section& section : file.sections()) {
    if (section.type == elf::sht::nobits) {
      outline.add_section(section.name, section.size, {});
    } else if (section.type != 0) {
      add(section.name, section.offset, section.size);
    }
  }
  if (file.sections().empty()) {
    for (const elf::Segment& segment : file.segments()) {
      if (segment.type == elf::pt::load) add("(segment)", segment.offset, segment.file_size);
    }
  } else {
    add("(section headers)", header.sections_offset, file.sections().size() * header.section_size);
  }
  if (file.loadable()) add_linking(file, outline);
  return outline;
}

}  // namespace felloe::diff
