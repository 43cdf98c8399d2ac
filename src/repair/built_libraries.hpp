// The libraries that a build makes but does not put into its wheel.
//
// The repair has to bundle them, but it runs later than the compiler, when the build's folders are
// gone. And editing a `repair` key must not compile again. So the work has two halves:
//
//   after compiling   keep_built_libraries stores every shared library that the build left, and
//                     notes what each binary needs and where the linker looked;
//   when finishing    restore_built_libraries picks from those, by the recipe's `repair` keys.
//
// A file goes by its path in the work folder. The source counts as that folder's `source`, even
// where the build ran in place.
#pragma once

#include <functional>

#include "base/fields.hpp"
#include "base/system.hpp"
#include "model/target.hpp"

namespace felloe::wheel {
class Wheel;
}

namespace felloe::repair {

struct BuildFolders {
  fs::path work;
  fs::path source;
  fs::path project;  // inside `source`; the recipe's relative paths start here

  // Nothing for a path that is in neither `work` nor `source`.
  std::optional<std::string> name_of(const fs::path& path) const;
};

// What the search has to know of one binary.
struct BuiltBinary {
  std::string path;  // in the work folder, or in the wheel
  std::optional<Arch> arch;
  Strings needs;
  Strings run_path;  // those of its own search folders that are in the build
};
FELLOE_FIELDS(BuiltBinary, path, arch, needs, run_path)

// What one data entry of `repair.include` matched in the build's folders.
struct BuiltData {
  std::string tree;  // each file or folder under its own name
  std::vector<BuiltBinary> binaries;
};
FELLOE_FIELDS(BuiltData, tree, binaries)

// Each tree is a digest, and is empty where there is nothing to keep.
struct BuiltLibraries {
  std::string tree;
  std::string venv_tree;               // needed libraries of the build's virtual environment
  std::vector<BuiltBinary> libraries;  // one for each file of those two trees
  std::vector<BuiltBinary> in_wheel;
  Strings linker_folders;
  std::map<std::string, BuiltData> data;  // by the entry's unexpanded source
  // The folders of site-packages whose libraries are needed and were not kept, since they can be
  // installed again. Each has the requirement that brings it.
  Variables supplied_folders;
  Strings kept_from;  // the distributions that the files of `venv_tree` belong to

  Strings trees() const;
};
FELLOE_FIELDS(BuiltLibraries, tree, venv_tree, libraries, in_wheel, linker_folders, data,
              supplied_folders, kept_from)

// Fills in the placeholders of a recipe's value.
using Expander = std::function<std::string(const std::string&)>;

// Of the unexpanded entries of `repair.include`, the sources of data that may lie in the build's
// folders. Only the compile job can keep those, so they belong in its key. Sorted, each once.
Strings built_data_sources(Os os, const Strings& include);

// A library in the build's virtual environment, of a distribution that can be installed again.
struct InstalledLibrary {
  std::string distribution;
  std::string through;  // the wheel's requirement that brings it; empty where none does
};

struct KeepRequest {
  Os os{};
  BuildFolders folders;
  std::vector<fs::path> linker_folders;  // those outside the build are passed over
  Strings data_sources;                  // from built_data_sources
  Expander expand;
  fs::path site_packages;                             // of the build's virtual environment
  std::map<std::string, InstalledLibrary> installed;  // by their paths below that
};

// Passes over a binary that cannot be read, which is for the repair to judge.
BuiltLibraries keep_built_libraries(const wheel::Wheel& wheel, const KeepRequest& request);

struct RestoreRequest {
  Os os{};
  BuildFolders folders;  // of the finishing job, as `expand` spells them; they need not exist
  fs::path recipe_folder;
  Strings library_path;  // unexpanded
  Strings include;       // unexpanded
  Expander expand;
  bool has_from_wheels = false;  // other wheels then supply what the virtual environment had
  fs::path destination;
};

struct RestoredLibraries {
  fs::path folder;  // goes first in RepairOptions::library_path
  Strings include;  // for RepairOptions::include
  // The sources of includes that are files of this machine, and so are inputs of the job.
  std::vector<fs::path> outside_sources;
};

// An ELF library is looked for in the run path of the binary that needs it, then in `library_path`,
// then in the linker's folders. A DLL is taken from anywhere; where different ones have the same
// name, `library_path` has to choose, or this throws.
RestoredLibraries restore_built_libraries(const BuiltLibraries& built,
                                          const RestoreRequest& request);

// The blobs of all kept files, each once.
Strings stored_files(const BuiltLibraries& built);

using WantsName = std::function<bool(const std::string& file_name)>;

// The wanted files in the build's folders, less repositories, Python environments, and the job's
// home and temporary folders.
std::vector<fs::path> files_left_by(const BuildFolders& folders, const WantsName& wants);

}  // namespace felloe::repair
