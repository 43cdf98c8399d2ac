// The tools that turn a project's source into binaries for its target.
//
// Toolchains stack: a build has one set of C and C++ compilers, and may have others on top, such as
// a GPU toolkit. To add one, derive from Toolchain or Compilers and name it in choose.cpp.
//
// The environment takes the stack through three stages, each from the bottom up:
//   install     gets the tools, before any variable of felloe's or the user's is set
//   configure   tells build systems about the code options, in variables and in a CMake file
//   activate    finds the tools that variables name, and puts wrappers in front of them
#pragma once

#include "toolchain/job_variables.hpp"
#include "toolchain/request.hpp"

namespace felloe::sbom {
struct Package;
}
namespace felloe::tools {
class Venv;
}

namespace felloe::toolchain {

// The old C++ runtime that a new GCC links against. See cxx_runtime.hpp.
struct CxxRuntime {
  std::string tools;          // the compiler's programs, up to their names
  std::string policy;         // the tag of the platform whose runtime it is
  fs::path specs;             // GCC's built-in specs, which add no RPATH
  fs::path link_folder;       // the stubs and the archive; the linker must search it first
  fs::path shared_libraries;  // the compiler's own, such as libgomp
};

// What the toolchains of a stack have provided so far. Each adds to it, and those above read it.
struct Installation {
  fs::path ccache;    // empty where it is off
  fs::path wrappers;  // of the C and C++ compilers; its name changes with any of their flags
  fs::path packages;  // the prefix of `environment.packages`, if there is one
  std::vector<fs::path> include_folders;
  std::vector<fs::path> library_folders;
  std::vector<fs::path> conda_prefixes;
  Strings cxx_flags;  // those that the C++ compiler gets for the code options
  std::optional<CxxRuntime> cxx_runtime;
};

// What the repair needs to know of the tools that built a wheel.
struct LibrarySearch {
  std::vector<fs::path> folders;      // the toolchain's, the toolkit's, and those of the variables
  std::vector<fs::path> dll_folders;  // further ones that only the Windows loader would search
  // The machine's own folders are not searched, and only files under known folders are bundled.
  bool hermetic = false;
  std::vector<fs::path> conda_prefixes;
  std::vector<fs::path> driver_stub_folders;
};

class Toolchain {
 public:
  virtual ~Toolchain() = default;

  // The conda packages that install() asks for. It installs nothing, so plans can call it.
  virtual Strings conda_specifications(const Settings&) const { return {}; }

  virtual void install(const Request&, Installation&, Variables&) {}
  virtual void configure(const Request&, const Installation&, Variables&) const {}
  // Its part of the CMake toolchain file.
  virtual std::string cmake_lines(const Request&, const Installation&) const { return {}; }
  virtual void activate(const Request&, Installation&, JobVariables&) {}

  // Signatures, by name, of the files that it uses and that no pin stands for.
  virtual Variables fingerprint() const { return {}; }
  // Adds the folders that are not among the installation's.
  virtual void extend_search(LibrarySearch&) const {}
};

// The bottom of a stack. A build backend always runs on this machine's Python, so cross-compilers
// also make that Python describe the target.
class Compilers : public Toolchain {
 public:
  // Whether their output runs on the oldest C library that the target promises.
  virtual bool targets_oldest_libc() const { return false; }
  // Whether they record the job's folder as `recorded_work_folder` in debug information.
  virtual bool maps_work_folder() const { return true; }
  // The tools, as the SBOM lists them.
  virtual std::vector<sbom::Package> packages(const Installation&, const JobVariables&) const = 0;

  // Empty for a native build.
  virtual fs::path meson_cross_file() const { return {}; }
  virtual void describe_target_python(const Request&, Variables&) const {}
  // Replaces the files of installed build requirements that describe this machine.
  virtual void adapt_requirements(const Request&, const tools::Venv&) const {}
  // What the target's Python exports, where the wheel may never be loaded to show what it lacks.
  virtual std::optional<Strings> python_exports(const Request&) const { return std::nullopt; }
  // The installer's arguments for getting wheels of the target's system.
  virtual Strings target_install_arguments() const { return {}; }
};

}  // namespace felloe::toolchain
