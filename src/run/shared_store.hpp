// Runs in a bucket, for other machines to test and publish. docs/distributed.md has the layout.
//
// Each build is a document of its own, and so is each later test, so that any number of machines
// may add to one run with no lock.
#pragma once

#include <functional>

#include "run/run.hpp"
#include "store/bucket.hpp"

namespace felloe::run {

class SharedStore {
 public:
  explicit SharedStore(const std::string& location);

  // The build as far as it has come, with all that its scan and its test need. If any of that
  // holds a secret, the store gets only the reason.
  void put_build(const Run& run, std::size_t build) const;
  // The outcome of a scan or a test that ran later, against the wheel's hash.
  void put_outcome(const Run& run, std::size_t job) const;
  // The signed statements that lie in the run's output folder for the build's files.
  void put_provenance(const Run& run, const BuildReport& report) const;
  void fetch_provenance(const Run& run, const BuildReport& report, const fs::path& folder) const;

  // With the newest outcome of each job. Nothing but the documents is fetched.
  Run load(const std::string& id,
           const std::function<bool(const std::string& build)>& selected = {}) const;
  // Brings a stored folder into the cache.
  void fetch_tree(const std::string& digest) const;

 private:
  struct Document {
    int format = 0;
    Json content;
  };

  Strings reasons_to_hold_back(const Run& run, std::size_t build, const Run& part) const;
  void put_tree(const std::string& digest) const;
  void fetch_blob(const std::string& digest) const;
  void put_document(const std::string& name, const Json& content) const;
  Document get_document(const std::string& name) const;

  std::string location_;
  std::unique_ptr<store::Bucket> bucket_;
};

// Keeps a run's store up to date, where it has one.
class Sharing {
 public:
  // With `announce`, every build is put there at once, so that one that never ends is missed.
  Sharing(const Run& run, bool announce);

  // Puts the builds that have just ended.
  void update();
  // Puts the provenance of those that have just been delivered.
  void add_provenance(const Reports& reports);

 private:
  const Run& run_;
  std::optional<SharedStore> store_;
  std::vector<bool> shared_, signed_;
};

// Throws a usage error unless it can be part of a file's name.
void check_run_id(const std::string& id);

// Makes `folder` the output folder of a run that was loaded from `store`.
Reports fetch_wheels(const SharedStore& store, const Run& run, const fs::path& folder);

}  // namespace felloe::run
