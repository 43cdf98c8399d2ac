// A binary of any format, reduced to what a comparison shows: its parts, and facts about it.
#pragma once

#include <map>
#include <optional>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "model/target.hpp"

namespace felloe::diff {

struct Part {
  std::string name;
  std::uint64_t size = 0;
  ByteView bytes;  // none for a section that takes no room in the file, and for a GPU target
};

class BinaryOutline {
 public:
  // A name that comes again gets a number.
  void add_section(std::string_view name, std::uint64_t size, ByteView bytes);
  // An empty value is left out.
  void add_fact(std::string_view kind, std::string_view value);

  std::vector<Part> sections;
  std::vector<Part> gpu_targets;
  Strings facts;

 private:
  std::map<std::string, unsigned> name_counts_;
};

// Nothing for what is no binary, or a malformed one.
std::optional<BinaryOutline> outline_of(ByteView bytes);

// These give the sections and facts, and throw if the file is malformed.
BinaryOutline read_outline(Os os, ByteView bytes);
BinaryOutline elf_outline(ByteView bytes);
BinaryOutline pe_outline(ByteView bytes);
BinaryOutline macho_outline(ByteView bytes);

}  // namespace felloe::diff
