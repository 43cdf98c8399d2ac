// Plans changes to what an ELF file asks of the loader.
//
// All changes are planned together and applied once. No code or data moves and no address changes.
// What fits is changed in place, which keeps .dynamic under RELRO; the rest goes into one new
// segment at the end (see layout.hpp). Making room by shifting the file was rejected: it breaks
// whatever holds an address that the editor does not know of.
#pragma once

#include <map>

#include "binary/elf/file.hpp"

namespace felloe::elf {

struct SearchPath {
  enum class Kind { rpath, runpath };

  Strings folders;  // none removes both tags
  Kind kind = Kind::rpath;
};

struct Changes {
  std::optional<std::string> soname;
  std::optional<std::string> interpreter;
  std::optional<SearchPath> search_path;  // the tag of the other kind is removed
  // These two also change the version needs. A name that the file does not need is passed over.
  std::map<std::string, std::string> rename_needed;
  Strings remove_needed;
  Strings add_needed;  // after the others, unless already there
  // Versions that are no longer asked of any library. Their symbols are then bound by name alone.
  Strings remove_versions;
  bool clear_executable_stack = false;
  bool make_dynamic_writable = false;
};

// What a file would ask for after the changes.
Linking changed(Linking linking, const Changes& changes);

// Empty if nothing would change. The result has been parsed again and checked.
Edit plan_edit(ByteView original, const Changes& changes);

// Whether a program's headers lie where Linux before 5.18 and qemu-user do not look for them.
bool needs_recent_kernel(const File& file);

// A library with no content that needs `target` from its own folder: a second name for it, in an
// archive that cannot hold links.
Bytes alias_library(const Identity& like, const std::string& target);
bool is_alias_library(const File& file);

}  // namespace felloe::elf
