// The flags for symbols and the SBOM, which `repair` shares with the commands of those names.
#pragma once

#include "cli/command.hpp"
#include "sbom/sbom.hpp"
#include "symbols/pdbs.hpp"
#include "symbols/splitter.hpp"

namespace felloe::cli {

class SymbolFlags {
 public:
  void add_options(std::vector<Option>& options);
  symbols::SymbolsOptions options(const fs::path& store, const Strings& ignore) const;
  // For a Windows wheel. With no `store` they are only uploaded. Gives the summary.
  std::string store_pdbs(wheel::Wheel& wheel, const fs::path& store, const Strings& ignore,
                         const std::vector<repair::Supplied>& supplied = {}) const;
  bool uploads() const { return !upload_.empty(); }

 private:
  std::string objcopy_, upload_, source_url_;
  Strings source_maps_, pdbs_;
  bool no_sources_ = false;
};

class SbomFlags {
 public:
  void add_options(std::vector<Option>& options);
  sbom::SbomOptions options() const;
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
