// Which members of a wheel an SBOM describes, and which package each is from.
#pragma once

#include "base/hash.hpp"
#include "model/target.hpp"
#include "sbom/sbom.hpp"

namespace felloe::sbom {

struct Library {
  std::string member;
  std::string name;  // its file name, without the hash that a repair put into it
  fs::path source;   // empty where it is unknown
  Package package;
  Digest digest;
};

// The binaries that were bundled, by this repair or an earlier one, or that are declared. Their
// packages and digests are not filled in.
std::vector<Library> find_libraries(const wheel::Wheel& wheel, const SbomOptions& options);

// The first declaration that matches; null where none does.
const DeclaredLibrary* declaration_of(const Library& library, const SbomOptions& options);
Package package_of(const Library& library, const SbomOptions& options);
// Later declarations with the same globs as the library's own describe code that is linked into it.
std::vector<Package> parts_of(const Library& library, const SbomOptions& options);

// The file of this machine that an earlier repair copied into the wheel, or an empty path where
// that cannot be told. Nothing for a file that is only a second name for another library.
std::optional<fs::path> find_original(Os os, ByteView bundled, const std::string& name,
                                      const SbomOptions& options);
std::optional<fs::path> find_elf_original(ByteView bundled, const std::string& name,
                                          const SbomOptions& options);

}  // namespace felloe::sbom
