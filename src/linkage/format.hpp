// A kind of binary file, with the loader that goes with it: ELF for Linux, PE for Windows and
// Mach-O for macOS.
//
// Code outside binary/ and linkage/ asks a Format, and so need not know which system a wheel is
// for. A new format is a folder beside elf/, pe/ and macho/, and a case in choose.cpp.
#pragma once

#include <map>
#include <memory>

#include "base/bytes.hpp"
#include "linkage/traits.hpp"
#include "model/target.hpp"
#include "wheel/name.hpp"

namespace felloe::wheel {
class Wheel;
}

namespace felloe::linkage {

class WheelLinkage;
struct OpenOptions;

// What a library or program says about itself.
struct LinkInfo {
  std::optional<Arch> arch;  // nothing for a processor that no platform tag covers
  bool is_program = false;
  Strings needed;       // the libraries, as the file spells them
  Strings search_path;  // its own entries, as the file spells them
};

// How audit and repair speak of a system's wheels.
struct Conventions {
  std::string_view system_name;  // "Linux"
  std::string_view search_hint;  // for a file to include that cannot be found
  // Whether the GPU code of libraries from outside is listed beside the project's own.
  bool lists_bundled_gpu_code = false;
  // The program that strips, unless the user names one, and the option that makes it do so.
  std::string_view strip_program = "strip", strip_option = "-s";
};

// Has no state, and is safe to use from several threads.
class Format {
 public:
  virtual ~Format() = default;

  virtual Conventions conventions() const = 0;
  // How the system's platform tags end: "x86_64", "win_amd64".
  virtual std::string machine_name(const Target& target) const = 0;
  // Those variables of a requirement's marker that the target decides.
  virtual std::map<std::string, std::string> marker_values(const Target& target) const = 0;

  // Whether a file may be of this format. Wheel::head() gives enough bytes.
  virtual bool has_magic(ByteView head) const = 0;
  // Whether the headers of a whole file are those of a library or program. Never throws.
  virtual bool is_binary(ByteView bytes) const = 0;
  // Throws if the file is malformed.
  virtual LinkInfo read_link_info(ByteView bytes) const = 0;
  // The names that a library or program gives to others. Throws if the file is malformed.
  virtual Strings read_exports(ByteView bytes) const = 0;
  // The folders that a file which lies in `folder` tells the loader to search.
  virtual std::vector<fs::path> own_search_folders(const LinkInfo& info,
                                                   const fs::path& folder) const = 0;

  // Equal for two names that the loader takes for one library: "KERNEL32" gives "kernel32.dll".
  virtual std::string library_key(std::string_view name) const = 0;
  // Whether a name matches one of the globs, with the loader's regard for letter case.
  virtual bool name_matches(const Strings& patterns, std::string_view name) const = 0;
  // Whether a file is named as a shared library or an extension module.
  virtual bool is_library_name(std::string_view name) const = 0;
  // A file name without the hash that a repair put into it.
  virtual std::string original_name(std::string_view name) const = 0;
  // The remark that goes with the trait, which may be empty; nothing if the library lacks the
  // trait. A hash that a repair put into the name is looked past.
  virtual std::optional<std::string> trait(std::string_view name, Trait trait) const = 0;

  // Whether strip has something to take from the file, and may take it. Throws if it is malformed.
  virtual bool can_strip(ByteView bytes) const = 0;
  // The environment variables with which strip gives the same bytes each time.
  virtual std::map<std::string, std::string> strip_variables(ByteView bytes) const = 0;
  // Whether the file that strip made is the same to the loader.
  virtual bool survived_strip(ByteView before, const fs::path& after) const = 0;

  // Reads the binaries of a wheel, which must outlive the result. Throws on a malformed one, and if
  // they are not for the platform that is asked for. See wheel_linkage.hpp.
  virtual std::unique_ptr<WheelLinkage> open(const wheel::Wheel& wheel,
                                             const OpenOptions& options) const = 0;
};

const Format& format_for(Os os);
// The system that a wheel's tags name. Tags that name none, such as "any", count as Linux.
Os os_of_wheel(const wheel::WheelName& name);
const Format& format_of_wheel(const wheel::WheelName& name);
// The system whose format the first bytes are of, if any.
std::optional<Os> os_of_bytes(ByteView head);
// Null where the first bytes are those of no format.
const Format* format_of_bytes(ByteView head);

// Throws where this machine cannot stand for one of `os` in a search for libraries.
void require_host_for(Os os);

// What follows the last slash.
std::string_view base_name(std::string_view path);

}  // namespace felloe::linkage
