// The only writer of the output folder. A wheel goes there once the last job of its build is over.
#pragma once

#include <memory>

#include "pipeline/run.hpp"

namespace felloe::provenance {
class Signer;
}

namespace felloe::pipeline {

class Delivery {
 public:
  // Reads the signing keys, so that a wrong one is found before anything is built.
  // With no output folder, it only fills in the reports.
  Delivery(Run& run, fs::path output);

  // Fills in the report of each build that has just come to its end.
  void update();
  // Writes the record of the run.
  void close();

 private:
  // The other builds that have, or may yet get, the same wheel. It must pass with all of them.
  std::vector<std::size_t> sharers(std::size_t build) const;
  void conclude(std::size_t build);
  void deliver(std::size_t build, const engine::Result& result);
  fs::path choose_place(std::size_t build, const std::string& name) const;
  void write_record(std::size_t build);

  Run& run_;
  fs::path output_;
  std::vector<std::shared_ptr<provenance::Signer>> signers_;  // by build
};

}  // namespace felloe::pipeline
