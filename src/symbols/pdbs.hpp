// Files a Windows wheel's PDBs in a folder that any static file server turns into a symbol server:
//
//   NAME.pdb/GUIDAGE/NAME.pdb      NAME.dll/TIMESTAMPSIZE/NAME.dll
//
// A debugger needs the binaries as shipped to read a minidump, so this comes after repair and
// signing. Neither changes the tie between a binary and its PDB.
#pragma once

#include "repair/repair.hpp"
#include "symbols/source_index.hpp"

namespace felloe::symbols {

struct PdbOptions {
  fs::path store;
  // PDBs, or folders to search, besides the wheel. Any part may be a glob, and `**` crosses
  // folders.
  Strings search;
  std::vector<fs::path> built;             // more PDBs, of which those that match are taken
  std::vector<repair::Supplied> supplied;  // a bundled DLL may have its PDB beside it
  Strings ignore;                          // globs on members to leave alone
  // As SourceIndexer takes them.
  std::vector<Checkout> checkouts;
  std::vector<SourceFolder> sources;
  std::string source_url;
};

struct StoredPdb {
  std::string binary;  // a member
  std::string name;
  std::string key;
  std::size_t sources = 0;  // files indexed
};

struct PdbResult {
  std::vector<StoredPdb> stored;
  Strings without_pdb;
  Strings warnings;
};

// Takes the PDBs that it stores out of the wheel. Stores nothing, and throws, where a binary's only
// PDB is from another build.
PdbResult store_pdbs(wheel::Wheel& wheel, const PdbOptions& options);

// Runs a shell command for each PDB in the tree, if it has {pdb}, {name} or {key}; or else once,
// with {folder} or {files}. It may hold a token, so it is never shown.
void upload_pdbs(const fs::path& store, const std::string& command);

// A line for each PDB, without the warnings. Empty or ends in a newline.
std::string summarize(const PdbResult& result);

}  // namespace felloe::symbols
