// The only writer of the output folder. A wheel goes there once its build has a verdict.
#pragma once

#include <memory>
#include <set>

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
  void deliver_extras(std::size_t build, const std::string& tree) const;
  void deliver_symbols(std::size_t build, const std::string& tree) const;
  void write_record(std::size_t build);

  const Run& run_;
  fs::path output_;
  Reports reports_;
  std::vector<std::shared_ptr<provenance::Signer>> signers_;  // by build; null for an unsigned one
};

// The ids of the builds that have a failed test in any record of an output folder.
std::set<std::string> builds_with_failed_tests(const fs::path& output);

// The reports of a run, with nothing written.
Reports reports_of(const Run& run);

}  // namespace felloe::run
