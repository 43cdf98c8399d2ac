// What an output folder offers for publishing, and what speaks against it.
//
// The run record only lists the builds. That a wheel was scanned and tested is taken from its own
// build record, held against the bytes of the file.
#pragma once

#include <set>

#include "model/records.hpp"
#include "recipe/build.hpp"
#include "recipe/resolve.hpp"

namespace felloe::publish {

// A file as it was when its hash was taken.
struct HashedFile {
  fs::path path;
  std::string sha256;
  std::string signature;

  static HashedFile of(const fs::path& path);
  std::string name() const { return path.filename().string(); }
  // Throws where the file has been written since.
  void check_unchanged() const;
};

struct Candidate {
  HashedFile file;
  FileKind kind = FileKind::wheel;
  std::string folder;  // where an artifact goes: PROJECT/VERSION/VARIANT
  Strings builds;
  std::string branch, commit;
  recipe::Publish to;              // with the channel filled in, and folders absolute
  std::set<std::string> accepted;  // fingerprints of the findings that its scan let pass by name
  fs::path symbol_store;
  Strings symbols;  // its folders there
};

struct Release {
  std::string run;
  std::vector<Candidate> files;  // sdists come last, so that no user finds one alone and compiles
  Strings objections;            // "BUILD: why"; only an override gets past them
  Strings warnings;
};

// What is not empty in `flags` outranks the recipe. Throws for a wheel that is not the recorded
// one.
Release read_release(const fs::path& folder, const recipe::Selection& selection,
                     const recipe::Publish& flags);

}  // namespace felloe::publish
