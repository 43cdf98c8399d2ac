// Describes an ELF file as the loader sees it.
//
// Everything that matters for loading is reached through the program headers. Section headers are
// optional and may be wrong, so broken ones count as absent. Nothing is copied: the bytes must
// outlive the File and every view that it gives.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "binary/elf/format.hpp"
#include "binary/elf/image.hpp"

namespace felloe::elf {

constexpr std::size_t identity_size = 64;  // enough bytes for identify()

struct Identity {
  Encoding encoding;
  std::uint8_t os_abi = 0;
  Header header;

  // As wheel tags spell it; empty for anything that no Linux tag covers, such as GPU code.
  std::string_view architecture() const;
  // A library or a program, not an object file or a core dump.
  bool linked() const { return header.type == et::exec || header.type == et::dyn; }
};

bool has_magic(ByteView start);
// Nothing where the bytes do not begin with an ELF header.
std::optional<Identity> identify(ByteView start);

struct NeededVersion {
  std::string name;
  std::uint16_t index = 0;
  bool weak = false;

  bool operator==(const NeededVersion&) const = default;
};

struct VersionNeed {
  std::string file;
  std::vector<NeededVersion> versions;

  bool operator==(const VersionNeed&) const = default;
};

// What the file asks of the loader.
struct Linking {
  std::optional<std::string> interpreter, soname, rpath, runpath;
  Strings needed;    // in order; filtees too
  Strings optional;  // those of them that the loader can do without: auxiliary filtees
  std::vector<VersionNeed> version_needs;

  bool operator==(const Linking&) const = default;
};

struct DefinedVersion {
  std::string_view name;
  std::uint16_t index = 0;
};

// The version needs as they lie in the file, for the editor.
struct NeedTable {
  struct Entry {
    std::uint64_t offset = 0;
    NeedRecord record;
    std::vector<NeededVersionRecord> versions;
  };
  std::vector<Entry> entries;
  std::uint64_t extent = 0;  // from the first record to the end of the furthest
};

class File {
 public:
  // Both throw if the file is not ELF, or if the loader could not make sense of it.
  explicit File(ByteView bytes) : File(Image(bytes)) {}
  File(ByteView original, const Edit& edit) : File(Image(original, edit)) {}
  File(File&&) = default;
  File& operator=(File&&) = default;

  const Identity& identity() const { return identity_; }
  Encoding encoding() const { return identity_.encoding; }
  const Header& header() const { return identity_.header; }
  const Image& image() const { return image_; }
  const Linking& linking() const { return linking_; }

  const std::vector<Segment>& segments() const { return segments_; }
  const Segment* segment(std::uint32_t type) const;  // the last one, which the loader heeds
  const std::vector<Section>& sections() const { return sections_; }
  std::size_t section_names_index() const { return names_index_; }
  // Nothing where there is no such section, or it has no bytes in the file.
  std::optional<ByteView> section_bytes(std::string_view name) const;

  const std::vector<DynamicEntry>& dynamic() const { return dynamic_; }  // without DT_NULL
  std::optional<std::uint64_t> dynamic_value(std::uint64_t tag) const;
  ByteView strings() const { return strings_; }
  NeedTable need_table() const;
  std::vector<DefinedVersion> defined_versions() const;

  // Where the `count` bytes that get loaded at `address` are in the file. Throws if they are not.
  std::uint64_t offset_of(std::uint64_t address, std::uint64_t count) const;
  ByteView loaded(std::uint64_t address, std::uint64_t count) const {
    return image_.sub(offset_of(address, count), count);
  }

  // False for object files, core dumps and files of debug information alone.
  bool loadable() const { return loadable_; }
  bool is_program() const;
  bool wants_executable_stack() const;
  // As from `ld.lld -z rodynamic`. glibc before 2.35 writes to it all the same, except on RISC-V.
  bool has_read_only_dynamic() const;

 private:
  explicit File(Image image);
  void read_sections();
  void read_segments();
  bool is_debug_file() const;
  void check_segments() const;
  void read_dynamic();
  void read_linking();

  Image image_;
  Identity identity_;
  std::vector<Segment> segments_;
  std::vector<Section> sections_;
  std::size_t names_index_ = 0;
  std::vector<DynamicEntry> dynamic_;
  ByteView strings_;
  Linking linking_;
  bool loadable_ = false;
};

}  // namespace felloe::elf
