// A published symbol store, whose entries may expire.
//
// An entry is a folder two levels deep: buildid/ID, or NAME.pdb/KEY. Each publication leaves an
// empty file retention/ENTRY/END, where END is a time in seconds or "never". An entry goes once all
// of its ends are past, so a nightly cannot take a release's symbols with it, and one with no such
// file is left alone.
#pragma once

#include <memory>

#include "store/bucket.hpp"

namespace felloe::publish {

class SymbolServer {
 public:
  explicit SymbolServer(const std::string& place) : bucket_(store::Bucket::open(place)) {}

  // Throws where `local` lacks the entry. Without `seconds` it is kept for ever.
  void plan(const fs::path& local, const std::string& entry, std::optional<double> seconds);
  void send() const;
  // Removes the entries that have expired, and returns them.
  Strings prune(bool dry_run) const;

 private:
  struct Planned {
    fs::path local;
    std::string entry;
    std::optional<double> seconds;
  };

  std::unique_ptr<store::Bucket> bucket_;
  std::vector<Planned> planned_;
};

}  // namespace felloe::publish
