// What a format is told about an audit or a repair. It passes over what its system has no use for,
// so a caller fills these in the same way for every wheel.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/format.hpp"
#include "base/text.hpp"
#include "linkage/companion.hpp"
#include "model/series.hpp"

namespace felloe::linkage {

class Binary;

// Where the libraries of this machine are.
struct SearchOptions {
  std::vector<fs::path> library_path;
  std::optional<std::vector<fs::path>> system_path;  // in place of the machine's
  fs::path sysroot = "/";
  std::optional<std::vector<fs::path>> origins;  // if given, bundle only from under these
  std::vector<fs::path> site_folders;            // libraries under these stay where they are
  Strings exclude;
  // For an audit: the distribution that should supply a library and is not at hand, or empty text.
  // It is given the binary, the library's name, and whether this machine may have such a library.
  std::function<std::string(const Binary&, const std::string&, bool)> expected_supplier;
};

// What only the PE format reads. Names of DLLs may be globs, in any letter case.
struct WindowsOptions {
  std::vector<fs::path> dll_path;  // searched in order, before the library path
  // The library path is that of a build, which installs DLLs into `bin` beside `lib`. Search those
  // folders before `dll_path`, and count all that are searched among the origins.
  bool search_build_folders = false;
  Strings no_mangle;  // DLLs to bundle under their own names
  // Leave the DLLs that the wheel has as they are; what they import then keeps its name.
  bool keep_existing = false;
  Strings namespace_packages;    // dotted names
  bool custom_patch = false;     // the hook replaces each line "# delvewheel: patch"
  bool include_symbols = false;  // bundle the .pdb beside each DLL too
  bool include_imports = false;  // and the .lib
};

// What only the Mach-O format reads.
struct MacosOptions {
  std::vector<fs::path> library_path;   // DYLD_LIBRARY_PATH, searched before the library path
  std::vector<fs::path> fallback_path;  // DYLD_FALLBACK_LIBRARY_PATH
  fs::path executable_path;             // what @executable_path means to a library
  std::string folder = ".dylibs";       // inside the package, for bundled libraries
  Strings architectures;                // that every binary must have, as Apple spells them
  std::string oldest;                   // the macOS that the wheel must run on, and is tagged for
  bool keep_rpaths = false;             // also those that name a folder of this machine
  bool allow_missing = false;           // a library that is not found is only a warning
  bool only_named_libraries = false;    // files count only if they end in .so or .dylib
};

// An audit describes a wheel that a repair would refuse, and reads the system's libraries too.
enum class Purpose { audit, repair };

struct OpenOptions {
  Purpose purpose = Purpose::audit;
  std::string platform;  // the tag that a repair is asked for, if any
  Strings ignore;        // globs on members that are only data
  SearchOptions search;
  WindowsOptions windows;
  MacosOptions macos;
  // Gives the file to bundle in place of a library of this machine. Several threads may call it.
  std::function<fs::path(const fs::path&)> prepare_library;
  MakeCompanions make_companions;
};

enum class ExecutableStack { refuse, clear, allow };

// repair::RepairOptions explains these.
struct RepairRules {
  std::string folder;  // for bundled libraries: "demo.libs"
  bool only_platform = false;
  std::string cpu_level;
  ExecutableStack executable_stack = ExecutableStack::refuse;
  bool may_edit = true;
  bool preload = false;
  std::function<std::string(const std::string&)> advise_on_platform;
};

}  // namespace felloe::linkage
