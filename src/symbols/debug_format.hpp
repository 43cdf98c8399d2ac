// How a system's debug information gets from a build into a symbol store.
//
// The work is in two halves, which may run on different machines. Right after compiling, a
// DebugFormat keeps what will be lost with the build's folder. While the wheel is finished, a
// SymbolFiler fills the store.
#pragma once

#include <memory>

#include "model/target.hpp"
#include "repair/built_libraries.hpp"
#include "repair/repair.hpp"
#include "symbols/source_index.hpp"
#include "wrapper/settings.hpp"

namespace felloe::symbols {

using wrapper::recorded_work_folder;

struct CompiledBuild {
  repair::BuildFolders folders;
  repair::BuiltLibraries libraries;
  fs::path prefix;      // of the dependencies; may be empty
  fs::path repository;  // the user's folder, of which `folders.source` may be a copy
  // Whether the compilers recorded `recorded_work_folder` in place of the real work folder.
  bool paths_are_mapped = false;
  fs::path dsymutil;  // the toolchain's, if it has one
};

// Each tree is a digest, and is empty where there is nothing to keep.
struct KeptDebugFiles {
  std::string sources;               // the files that DWARF names, by their path in the work folder
  std::string pdbs;                  // as KEY/NAME.pdb
  std::optional<Checkout> checkout;  // the commit that the PDBs' sources are from
  std::string dsyms;                 // the DWARF of Mach-O files, each by its UUID

  Strings trees() const;
};
FELLOE_FIELDS(KeptDebugFiles, sources, pdbs, checkout, dsyms)

struct FilingOptions {
  fs::path store;  // may be empty where the filer can upload, and has a command for that
  Strings ignore;  // globs on members to leave alone
  std::vector<SourceFolder> sources;  // as SymbolsOptions::sources

  // What a build adds. `kept` is unpacked under `scratch`.
  KeptDebugFiles kept;
  fs::path scratch;
  fs::path in_place_source;          // the user's folder, where the build ran in it
  bool copy_embedded_dwarf = false;  // of PE files, since the repair will strip it

  std::string objcopy;  // empty: one on PATH that knows the binary's architecture
  Strings pdbs;         // globs of further PDBs, or of folders of them
  std::string source_url;
  std::string upload_command;
};

struct FilingReport {
  std::string summary;  // empty, or ends in a newline
  Strings warnings;     // those that belong in a build's record; the summary does not repeat them
};

// The summary, then the warnings.
std::string render(const FilingReport& report);

// Files the debug information of one wheel. Call the stages in this order. Leave the first two out
// where the binaries are to keep their debug information.
class SymbolFiler {
 public:
  virtual ~SymbolFiler() = default;

  virtual void before_repair(wheel::Wheel& wheel) = 0;
  // For RepairOptions::prepare_library. The file that it gives lasts as long as this object.
  virtual fs::path prepare_library(const fs::path& library) = 0;
  // Comes after the repair and after signing, when the binaries are as they will be shipped.
  virtual FilingReport finish(wheel::Wheel& wheel,
                              const std::vector<repair::Supplied>& supplied) = 0;
};

class DebugFormat {
 public:
  virtual ~DebugFormat() = default;

  // Passes over a binary that cannot be read, which is for the repair to judge.
  virtual KeptDebugFiles keep_after_compiling(const wheel::Wheel& wheel,
                                              const CompiledBuild& build) const = 0;
  virtual std::unique_ptr<SymbolFiler> make_filer(const FilingOptions& options) const = 0;
  // Whether its filer runs FilingOptions::upload_command.
  virtual bool can_upload() const = 0;
};

const DebugFormat& debug_format(Os os);

}  // namespace felloe::symbols
