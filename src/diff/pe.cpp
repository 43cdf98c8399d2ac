#include "binary/pe/file.hpp"
#include "diff/outline.hpp"

namespace felloe::diff {

BinaryOutline pe_outline(ByteView bytes) {
  const pe::File file(bytes);
  BinaryOutline outline;
  const auto add = [&](std::string_view name, ByteView part) {
    outline.add_section(name, part.size(), part);
  };
  add("(headers)", bytes.sub(0, file.header().headers_size));
  for (const pe::Section& section : file.sections()) add(section.name, file.content(section));
  if (file.sections_end() < bytes.size()) add("(trailing data)", bytes.from(file.sections_end()));
  outline.add_fact("platform", file.platform());
  outline.add_fact("link time", std::to_string(file.header().timestamp));
  if (!file.certificates().empty()) outline.add_fact("has", "a signature");
  for (const pe::Import& import : file.imports()) outline.add_fact("needs", import.name);
  return outline;
}

}  // namespace felloe::diff
