// A PE image: a .dll, .pyd or .exe. Only the headers and the import tables are read up front.
// Addresses are relative to the image's base; offsets count from the start of the file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"
#include "base/text.hpp"

namespace felloe::pe {

// "MZ", which DOS programs and any number of data files have too.
bool has_magic(ByteView head);
// Whether the DOS header leads to a PE header.
bool is_image(ByteView bytes);

enum class Table : unsigned {
  exports = 0,
  imports = 1,
  resources = 2,
  certificates = 4,  // its address is an offset
  relocations = 5,
  debug = 6,
  load_config = 10,
  bound_imports = 11,
  import_addresses = 12,
  delay_imports = 13,
  managed = 14,
};

struct Range {
  std::uint32_t address = 0;
  std::uint32_t size = 0;

  bool empty() const { return address == 0; }
};

namespace scn {
constexpr std::uint32_t initialized = 0x40, discardable = 0x2000000, shared = 0x10000000,
                        execute = 0x20000000, read = 0x40000000, write = 0x80000000;
}

struct Section {
  static constexpr std::uint64_t header_size = 40;

  std::string name;
  std::uint32_t memory_size = 0;
  std::uint32_t address = 0;
  std::uint32_t file_size = 0;
  std::uint32_t offset = 0;
  std::uint32_t flags = 0;
  std::uint64_t header = 0;  // where its header is

  // Old linkers leave the size in memory at zero.
  std::uint32_t extent() const { return memory_size != 0 ? memory_size : file_size; }
};

struct Import {
  std::string name;  // as the file spells it
  bool delayed = false;
  std::uint64_t descriptor = 0;  // where its descriptor is
  std::uint32_t symbols = 0;     // the address of its lookup table
  std::uint64_t bias = 0;        // the oldest delay imports hold absolute addresses
};

struct Version {
  unsigned major = 0;
  unsigned minor = 0;

  std::string text() const;
  auto operator<=>(const Version&) const = default;
};

struct Header {
  std::uint64_t coff = 0;      // where the COFF header is
  std::uint64_t optional = 0;  // and the optional header
  std::uint16_t machine = 0;
  std::uint32_t timestamp = 0;
  std::uint32_t symbol_table = 0;  // the offset of the COFF symbols, which MinGW leaves in
  std::uint16_t characteristics = 0;
  bool wide = false;  // PE32+
  Version linker;
  std::uint32_t entry_point = 0;
  std::uint64_t image_base = 0;
  std::uint32_t section_alignment = 0;
  std::uint32_t file_alignment = 0;
  std::uint32_t image_size = 0;
  std::uint32_t headers_size = 0;
  std::uint32_t checksum = 0;
  std::uint16_t subsystem = 0;
  std::uint16_t dll_characteristics = 0;

  std::uint64_t checksum_offset() const { return optional + 64; }
};

class File {
 public:
  // Throws Error if it is malformed. `bytes` must outlive it.
  explicit File(ByteView bytes);

  ByteView bytes() const { return bytes_; }
  const Header& header() const { return header_; }
  const std::vector<Section>& sections() const { return sections_; }
  const std::vector<Import>& imports() const { return imports_; }  // delay imports last

  // "win_amd64", "win32" or "win_arm64"; empty for any other machine.
  std::string_view platform() const;
  bool is_library() const { return (header_.characteristics & 0x2000) != 0; }
  // A .NET assembly with no machine code, which runs on any processor.
  bool is_pure_managed() const;

  Range table(Table which) const;
  // Where the table's address and size are; nothing if the header ends before them.
  std::optional<std::uint64_t> table_entry(Table which) const;

  const Section* section_at(std::uint64_t address) const;
  std::uint64_t offset_of(std::uint64_t address) const;
  // From there to the end of the section's bytes in the file.
  ByteView at(std::uint64_t address) const;
  ByteView content(const Section& section) const;  // without the padding
  // Where trailing data starts: symbols, an archive, the signature.
  std::uint64_t sections_end() const;
  // The certificate table; empty if there is none, or if its entry points outside the file.
  ByteView certificates() const;

 private:
  void read_header();
  void read_sections();
  void read_imports();

  ByteView bytes_;
  Header header_;
  std::uint64_t tables_ = 0;
  std::uint32_t table_count_ = 0;
  std::vector<Section> sections_;
  std::vector<Import> imports_;
};

}  // namespace felloe::pe
