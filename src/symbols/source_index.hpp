// The `srcsrv` stream of a PDB, which tells WinDbg and Visual Studio where each source file is to
// be had at the commit that was built.
#pragma once

#include <map>
#include <optional>

#include "base/fields.hpp"
#include "symbols/splitter.hpp"

namespace felloe::symbols {

// A git repository at one commit.
struct Checkout {
  std::string recorded;  // its top folder, as the PDBs spell it
  std::string commit;
  std::string remote;  // the URL that it is cloned from, without any password; or else its folder
  Strings files;       // those that were as committed
};
FELLOE_FIELDS(Checkout, recorded, commit, remote, files)

// Of the repository that has `folder`, where PDBs call that folder `recorded`.
std::optional<Checkout> read_checkout(const fs::path& folder, const std::string& recorded);

class SourceIndexer {
 public:
  // `url` holds {commit} and {path}; if empty, each repository's remote gives one. Besides
  // `checkouts`, the repositories under `folders` count.
  SourceIndexer(const std::vector<Checkout>& checkouts, std::vector<SourceFolder> folders,
                std::string url);

  struct Index {
    std::string stream;
    std::size_t files = 0;
  };
  Index index(const Strings& recorded_files);

 private:
  struct Source {
    std::size_t checkout = 0;
    std::string path;
  };

  void add(const Checkout& checkout);
  void discover(const std::string& file);

  std::vector<Checkout> checkouts_;
  std::vector<SourceFolder> folders_;
  std::string url_;
  std::map<std::string, Source> sources_;  // by recorded path, in lower case
  Strings visited_;
};

}  // namespace felloe::symbols
