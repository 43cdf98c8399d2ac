// Finds room for what an edit cannot change in place.
//
// One PT_LOAD is appended, above .bss in memory but with no padding to match in the file. Its
// program header is won by growing the table over tables and notes, which move to the new segment.
// Where code follows the table, or no section headers say what does, the table itself moves.
//
// The dynamic strings are the one table that grows. Where they can, they grow over the smaller
// tables beside them, which move in their stead.
//
// GNU strip lays a file out again from its section headers, so those are kept true: moved sections
// are repointed, and the places that they leave are covered with plain sections.
#pragma once

#include "binary/elf/file.hpp"

namespace felloe::elf {

// An edit in the making. The tables are written out by lay_out().
struct Draft {
  Overlay bytes;
  std::vector<Segment> segments;  // may be more than the file has
  std::vector<Section> sections;
  std::vector<DynamicEntry> dynamic;
  Bytes more_strings;                      // to follow the dynamic strings
  std::optional<std::string> interpreter;  // one that did not fit in place
  bool move_dynamic = false;               // even if it fits
};

Edit lay_out(const File& file, Draft draft);

}  // namespace felloe::elf
