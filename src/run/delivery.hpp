// The only writer of the output folder. A wheel goes there once its build has a verdict.
#pragma once

#include <memory>

#include "jobs/setup.hpp"
#include "run/run.hpp"

namespace felloe::provenance {
class Signer;
}

namespace felloe::run {

class Delivery {
 public:
  // Reads the signing keys, so that a wrong one is found before anything is built.
  // With no output folder, it only fills in the reports.
  Delivery(const Run& run, fs::path output);

  // Fills in the report of each build that has just come to its end.
  void update();
  // Writes the record of the run.
  void close() const;

  const Reports& reports() const { return reports_; }

 private:
  void read_signing_keys();
  void deliver(std::size_t build);
  void withdraw_earlier_pass(std::size_t build) const;
  void remove_wheel(const fs::path& wheel) const;
  std::vector<fs::path> same_wheel_elsewhere(std::size_t build) const;
  fs::path choose_destination(std::size_t build, const std::string& name) const;
  std::vector<FileRecord> place_further_files(std::size_t build,
                                              const jobs::FurtherFiles& files) const;
  void check_is_free(const fs::path& destination, const std::string& sha256, FileKind kind) const;
  void sign(std::size_t build) const;
  void deliver_extras(std::size_t build, const std::string& tree) const;
  void deliver_symbols(std::size_t build, const std::string& tree) const;
  void write_record(std::size_t build);

  const Run& run_;
  fs::path output_;
  Reports reports_;
  std::vector<std::shared_ptr<provenance::Signer>> signers_;  // by build; null for an unsigned one
};

// The failed tests in all records of an output folder.
std::vector<TestRecord> failed_tests_in(const fs::path& output);

// Where the provenance of a delivered file lies. Both paths start at the output folder.
fs::path provenance_of(const fs::path& file);
// The build's wheel and the files that go with it, each by its path from there, with its SHA-256.
std::map<fs::path, std::string> delivered_files(const BuildReport& report);

// The reports of a run, with nothing written.
Reports reports_of(const Run& run);

}  // namespace felloe::run
