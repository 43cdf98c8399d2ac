// The flags for symbols and the SBOM, which `repair` shares with the commands of those names.
#pragma once

#include "cli/command.hpp"
#include "finish/sbom.hpp"
#include "finish/symbols.hpp"

namespace felloe::cli {

class SymbolFlags {
 public:
  void add_options(std::vector<Option>& options);
  finish::SymbolsOptions options(const fs::path& store, const Strings& ignore) const;

 private:
  std::string objcopy_;
  Strings source_maps_;
  bool no_sources_ = false;
};

class SbomFlags {
 public:
  void add_options(std::vector<Option>& options);
  finish::SbomOptions options() const;
  bool given() const { return !declared_.empty() || !tools_.empty() || !prefixes_.empty(); }

 private:
  Strings declared_, tools_, prefixes_;
};

// Refuses a second wheel of one file name, which would replace the first.
class WrittenWheels {
 public:
  void claim(const wheel::Wheel& wheel);

 private:
  Strings names_;
};

}  // namespace felloe::cli
