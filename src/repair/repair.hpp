// Repair: makes every library that a wheel needs loadable after a plain install, and retags it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/format.hpp"
#include "base/text.hpp"
#include "linkage/options.hpp"
#include "linkage/report.hpp"

namespace felloe::wheel {
class Wheel;
}

namespace felloe::repair {

using linkage::ExecutableStack;
using linkage::Supplied;

// These are the same for every wheel. A format passes over those that its system has no use for.
struct RepairOptions {
  // A platform tag or alias; empty for the oldest that fits. With `linux_*` no policy is held.
  std::string platform;
  bool only_platform = false;  // add no older tag that the wheel also fits
  bool update_tags = true;
  std::string folder_suffix = ".libs";

  std::vector<fs::path> library_path;  // searched where the loader searches LD_LIBRARY_PATH
  // Searched last, in place of ld.so.cache and the default folders.
  std::optional<std::vector<fs::path>> system_path;
  fs::path sysroot = "/";
  // Never search ld.so.cache or the default folders, and bundle only from under `origins`.
  // The libraries of the policy need not be found, in this mode or any other.
  bool hermetic = false;
  std::vector<fs::path> origins;

  Strings exclude;  // globs on the name or path of libraries to leave alone
  // Libraries to bundle under their own names, and data files or folders: "SOURCE[=TARGET]".
  Strings include;
  // Distributions that supply libraries: a name, a wheel file, or a site-packages folder as
  // "NAME=FOLDER". Names are looked up in `site_packages`. What these require supplies libraries
  // too.
  Strings from_wheels;
  std::vector<fs::path> site_packages;
  // Wheels that supply libraries too, with no warning where they supply none.
  std::vector<fs::path> siblings;
  std::vector<fs::path> site_folders;  // libraries under these stay where they are

  bool strip = false;
  std::string strip_program;  // empty for the one that the format usually has
  std::string cpu_level;      // the highest allowed, such as "x86-64-v3"; empty for the baseline
  Strings gpu_targets;        // each must be present
  ExecutableStack executable_stack = ExecutableStack::refuse;
  bool may_edit = true;            // false refuses a wheel whose binaries would have to change
  bool allow_no_binaries = false;  // such a wheel is then left as it is

  Strings ignore;  // globs on members that are only data, though they look like binaries
  // Also load the libraries of `from_wheels` from each package's __init__.py, which finds them in
  // any folder of sys.path.
  bool preload = false;
  // Given a library of this machine that is about to be bundled, gives the file to take in its
  // place, such as a copy without debug information. It is called from several threads at once.
  std::function<fs::path(const fs::path&)> prepare_library;
  // Called once all libraries are found, before any is prepared. Only ELF files get companions.
  linkage::MakeCompanions make_companions;
  // The hint for a wheel that needs a newer platform than `platform`. It is given the oldest tag
  // that fits.
  std::function<std::string(const std::string&)> advise_on_platform;

  linkage::WindowsOptions windows;
  linkage::MacosOptions macos;
};

struct RepairResult {
  Strings platforms;          // the final platform tags, sorted
  std::string oldest_policy;  // the most portable of them, never an alias
  std::size_t binaries = 0;   // loadable files, bundled ones included
  std::vector<Supplied> supplied;
  // The version that was at hand of each requirement that brings libraries, by its name.
  std::map<std::string, std::string> linked_versions;
  Strings gpu_targets;        // of its own code: "sm_90", "compute_90", "gfx90a"
  bool links_gpu = false;     // to a GPU runtime or library, such as libcudart
  bool links_driver = false;  // so it cannot be imported on a machine without that driver
  Strings warnings;
};

// Only adds edits to `wheel`, and reads no environment variable. Throws if it cannot be repaired.
RepairResult repair(wheel::Wheel& wheel, const RepairOptions& options);

// What was bundled, from where and how big, then the warnings. Empty or ends in a newline.
std::string render(const RepairResult& result);

}  // namespace felloe::repair
