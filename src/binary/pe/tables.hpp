// The tables of a PE image that are read only when asked for. Each throws Error if malformed.
#pragma once

#include <array>

#include "binary/pe/file.hpp"

namespace felloe::pe {

// What is imported by name; ordinals are left out.
std::vector<std::string_view> imported_names(const File& file, const Import& import);

struct Exports {
  std::vector<std::string_view> names;
  Strings forwarded_to;  // the DLLs that really have some of them, each once
};
Exports exports(const File& file);

// Fields that the structure is too old to have are zero.
struct LoadConfig {
  std::uint16_t dependent_load_flags = 0;  // narrow the search for the file's own imports
  std::uint64_t dependent_load_flags_offset = 0;
  std::uint64_t security_cookie = 0;  // an absolute address
  std::uint64_t handler_table = 0;    // SafeSEH
  std::uint64_t handler_count = 0;
  std::uint64_t guard_check = 0;  // Control Flow Guard
  std::uint32_t guard_flags = 0;
};
std::optional<LoadConfig> load_config(const File& file);

struct DebugEntry {
  std::uint32_t type = 0;
  std::uint32_t size = 0;
  std::uint32_t offset = 0;
  std::uint64_t header = 0;  // where this entry is
};
std::vector<DebugEntry> debug_entries(const File& file);

// What ties a binary to its PDB.
struct PdbId {
  std::array<std::uint8_t, 16> guid{};
  std::uint32_t age = 0;

  // As a symbol server's folder is named: the GUID in 32 hex digits, then the age.
  std::string key() const;
  auto operator<=>(const PdbId&) const = default;
};

struct CodeView {
  PdbId id;
  std::string path;  // as the linker wrote it

  std::string file_name() const;
};
// Nothing if the file names no PDB.
std::optional<CodeView> code_view(const File& file);

// The extended DLL characteristics, which have no room in the header.
std::uint32_t extended_characteristics(const File& file);

// The file version in its resources.
std::optional<Version> file_version(const File& file);

}  // namespace felloe::pe
