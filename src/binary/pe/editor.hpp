// Changes the names of the DLLs that a PE image imports, without moving any code or data.
//
// New names go into the padding of a section if they fit. Otherwise they get a section of their
// own, or lengthen the last one where the header has no room for another. Trailing data then moves
// up whole, so it is still found from the end of the sections and from the end of the file.
#pragma once

#include <map>

#include "base/edit.hpp"
#include "binary/pe/file.hpp"

namespace felloe::pe {

struct Changes {
  std::map<std::string, std::string> renames;  // from the name in lower case
  bool clear_dependent_load_flags = false;
};

// `edit` applies to the first `kept` bytes. A signature, which no edit survives, is cut off.
struct Rewrite {
  std::uint64_t kept = 0;
  Edit edit;
};

// The edit is empty if nothing has to change. A checksum that was set is set anew. The result is
// read again and checked.
Rewrite plan_rewrite(const File& file, const Changes& changes);

// The file as it was before it was signed.
Rewrite plan_unsigning(const File& file);

}  // namespace felloe::pe
