// A Mach-O file for one processor. Only the header and the load commands are read up front.
//
// The load commands follow the header, and describe everything else. After them comes padding, then
// the code and data, and last the segment __LINKEDIT with the loader's tables and the signature.
#pragma once

#include <optional>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "binary/macho/format.hpp"
#include "model/target.hpp"

namespace felloe::macho {

// Addresses, offsets and sizes have 64 bits in a wide structure, and otherwise 32.
inline std::uint64_t read_address(Cursor& in, bool is_wide) {
  return is_wide ? in.read<std::uint64_t>() : in.read<std::uint32_t>();
}

struct LoadCommand {
  std::uint32_t type = 0;
  std::uint64_t offset = 0;
  ByteView bytes;  // with the type and the size

  bool loads_library() const;
  // The text of a command that names a library or a search path.
  std::string_view path() const;
  // The 32-bit field at that offset.
  std::uint32_t field(std::uint64_t at) const { return bytes.read<std::uint32_t>(at); }
};

struct Segment {
  std::string name;
  std::uint64_t offset = 0, file_size = 0, memory_size = 0;
  bool is_writable_code = false;
};

struct Section {
  std::string segment, name;
  std::uint64_t offset = 0, size = 0;
  bool is_in_file = false;  // otherwise the loader fills it with zeros
  bool has_code = false;
};

struct Library {
  std::string name;
  bool is_weak = false;  // the file loads without it
  bool is_reexported = false;
};

// Only for the little-endian forms, since no Python of today runs on PowerPC Macs.
bool is_image(ByteView head);

class Image {
 public:
  // Throws if the header or a load command is malformed.
  explicit Image(ByteView bytes);

  ByteView bytes() const { return bytes_; }
  bool is_wide() const { return bytes_.read<std::uint32_t>(0) == magic_64; }
  std::uint32_t cpu() const { return bytes_.read<std::uint32_t>(4); }
  std::uint32_t type() const { return bytes_.read<std::uint32_t>(12); }
  bool has_flag(std::uint32_t flag) const { return (bytes_.read<std::uint32_t>(24) & flag) != 0; }
  std::uint64_t header_size() const { return is_wide() ? 32 : 28; }
  std::uint64_t commands_end() const { return header_size() + bytes_.read<std::uint32_t>(20); }

  // Nothing for a processor that no platform tag covers, such as arm64e.
  std::optional<Arch> arch() const;
  bool is_program() const { return type() == file_type::program; }
  // A library, a bundle or a program. Objects and debug information are not.
  bool is_loadable() const;

  const std::vector<LoadCommand>& commands() const { return commands_; }
  // The first of that type, or null.
  const LoadCommand* find(std::uint32_t command_type) const;
  const std::vector<Segment>& segments() const { return segments_; }
  const std::vector<Section>& sections() const { return sections_; }

  // In the order in which symbols refer to them.
  const std::vector<Library>& libraries() const { return libraries_; }
  const Strings& rpaths() const { return rpaths_; }
  const std::string& install_name() const { return install_name_; }  // only a library has one
  const std::string& uuid() const { return uuid_; }                  // in hex; may be empty
  // Nothing where it names none, or is for another of Apple's systems.
  std::optional<Series> minimum_macos() const { return minimum_macos_; }
  bool is_for_other_system() const { return has_build_version_ && !minimum_macos_; }

 private:
  void read_command(const LoadCommand& command);
  void read_segment(const LoadCommand& command);

  ByteView bytes_;
  std::vector<LoadCommand> commands_;
  std::vector<Segment> segments_;
  std::vector<Section> sections_;
  std::vector<Library> libraries_;
  Strings rpaths_;
  std::string install_name_, uuid_;
  std::optional<Series> minimum_macos_;
  bool has_build_version_ = false;
};

}  // namespace felloe::macho
