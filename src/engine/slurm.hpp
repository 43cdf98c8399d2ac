// Runs a graph as Slurm jobs. All state is in the run's folder, which the nodes must see: each job
// writes its own outcome there. So any process can take the run on, and none has to stay alive.
#pragma once

#include <functional>

#include "engine/job.hpp"

namespace felloe::engine {

class SlurmRun {
 public:
  struct Options {
    fs::path folder;
    Strings command;           // runs one job, whose index is added to it
    std::size_t max_jobs = 0;  // in the user's queue; 0 for as many as the site takes
    std::function<bool(std::size_t index)> wanted;
  };

  SlurmRun(const std::vector<Job>& jobs, std::vector<Outcome>& outcomes, Options options);

  // Takes in what the jobs have written.
  void read_outcomes();
  void write_outcome_of(std::size_t index) const;

  // Ends the jobs that Slurm has lost or that can never start, and submits as many as there is
  // room for. Of a job that calls it, as each does at its end, the outcome must be written.
  void advance();
  void cancel();

  bool any_submitted() const;  // of those that are not over
  bool all_submitted() const;
  bool all_over() const;

 private:
  struct Queued {
    std::string state, reason;
  };

  fs::path file_of(std::size_t index, std::string_view kind) const;
  std::string id_of(std::size_t index) const;
  bool is_open(std::size_t index) const {
    return options_.wanted(index) && !outcomes_[index].over();
  }
  void end(std::size_t index, State state, const std::string& error = {},
           const std::string& hint = {});
  void check(std::size_t index, const std::map<std::string, Queued>& queue);
  bool submit(std::size_t index);

  const std::vector<Job>& jobs_;
  std::vector<Outcome>& outcomes_;
  Options options_;
};

}  // namespace felloe::engine
