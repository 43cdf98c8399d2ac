// A CycloneDX 1.6 SBOM of the libraries that are bundled in a wheel, placed as PEP 770 says, and
// their licence texts. It holds no time and no path of this machine, so its bytes are reproducible.
#pragma once

#include "repair/repair.hpp"

namespace felloe::sbom {

struct LicenceText {
  std::string name;  // a file name
  std::string text;
};

// Where a library or a tool comes from. All but the name may be empty.
struct Package {
  std::string name;
  std::string version;
  std::string licence;  // an SPDX expression, or any other words
  std::string origin;   // "conda", "deb", "rpm", "apk", "cargo" or "declared"
  std::string purl;
  std::string url;
  std::string supplier;
  std::vector<LicenceText> texts;
};

// What the user knows of libraries that no package manager does. It outranks them.
struct DeclaredLibrary {
  Strings files;  // globs on a library's name, with no hash in it, or on its path in the wheel
  Package package;
  std::vector<fs::path> licence_files;
  bool is_optional = false;  // a wheel that lacks it gets no warning
};

// From "files=libfoo.so*;name=foo;version=1.2;license=MIT;license-file=COPYING;url=...;purl=...".
// `files` and `license-file` may repeat; the latter counts from `folder`.
DeclaredLibrary parse_declared_library(std::string_view text, const fs::path& folder);

// A Rust crate that the build compiled.
struct Crate {
  Package package;
  bool is_linked = false;  // otherwise it only ran during the build, as a macro does
};

struct SbomOptions {
  // What the repair of this very wheel reported. A bundled library that is not among them is
  // looked for in `library_path`, the conda prefixes and the system, and must have the same code.
  std::vector<repair::Supplied> supplied;
  std::vector<fs::path> library_path;
  std::vector<fs::path> conda_prefixes;
  fs::path sysroot = "/";
  std::vector<DeclaredLibrary> declared;
  std::vector<Package> toolchain;
  std::vector<Crate> crates;
  bool only_if_attributed = false;  // add nothing unless some library's package is known
};

struct SbomEntry {
  std::string member;
  Package package;  // without texts; with no origin if it is unknown
};

struct SbomResult {
  std::string member;  // of the SBOM; empty if none was added
  std::vector<SbomEntry> libraries;
  Strings warnings;
};

// After every edit to a binary, since it records their hashes. Adding it again changes nothing.
SbomResult add_sbom(wheel::Wheel& wheel, const SbomOptions& options);

// Brings the hashes in the wheel's SBOM up to date, if it has one of ours.
void refresh_sbom(wheel::Wheel& wheel);

// The packages of a conda prefix whose names match the globs, for SbomOptions::toolchain.
std::vector<Package> conda_packages(const fs::path& prefix, const Strings& names);

// A line for each library, then the warnings. Empty or ends in a newline.
std::string render(const SbomResult& result);

}  // namespace felloe::sbom
