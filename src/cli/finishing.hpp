// The flags for symbols and the SBOM, which `repair` shares with the commands of those names.
#pragma once

#include "cli/command.hpp"
#include "sbom/sbom.hpp"
#include "symbols/debug_format.hpp"
#include "wheel/wheel.hpp"

namespace felloe::cli {

class SymbolFlags {
 public:
  void add_options(std::vector<Option>& options);
  // With no `store`, the filer only uploads. It is null where the wheel's format cannot do that.
  std::unique_ptr<symbols::SymbolFiler> make_filer(const wheel::Wheel& wheel, const fs::path& store,
                                                   const Strings& ignore) const;
  bool uploads() const { return !upload_.empty(); }

 private:
  std::vector<symbols::SourceFolder> source_folders() const;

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

// Writes the wheel into `folder`, where the provenance of a wheel that it replaces must not stay.
fs::path write_wheel(const wheel::Wheel& wheel, const fs::path& folder,
                     const wheel::WriteOptions& options = {});

// Refuses a second wheel of one file name, which would replace the first.
class WrittenWheels {
 public:
  void claim(const wheel::Wheel& wheel);

 private:
  Strings names_;
};

}  // namespace felloe::cli
