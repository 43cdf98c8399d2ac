// What supplies a header, a library or a program that a build lacks. data/providers.toml has the
// facts.
#pragma once

#include <map>

#include "base/named_enum.hpp"

namespace felloe::missing {

enum class Kind { header, library, pkg_config, cmake, program };
// These are also the keys of the data file.
constexpr auto names_of(Kind) {
  return enum_names("headers", "libraries", "pkg-config", "cmake", "programs");
}

// Something that a build looks for, as the build spells it: "openssl/ssl.h", or "z" for -lz.
struct Need {
  Kind kind = Kind::header;
  std::string name;

  bool operator==(const Need&) const = default;
};
// "the header sql.h"
std::string describe(const Need& need);

struct Provider {
  std::string name;
  bool is_package = true;   // of conda-forge; otherwise the toolchain has it, given a setting
  bool is_checked = true;   // a test compares these names with the package's files
  bool needs_cuda = false;  // the build must have a CUDA accelerator
  bool needs_fortran = false;
  std::map<Kind, Strings> names;  // a header's may be a glob
  // Other packages whose development files it needs, and which conda does not install with it.
  Strings companions;
  std::string header_folder;  // below include/, where its headers are not directly in there
};

const std::vector<Provider>& providers();
// Null where none is known.
const Provider* provider_of(const Need& need);

// The accelerator that is suggested to a build that needs CUDA and has none.
std::string suggested_cuda();

}  // namespace felloe::missing
