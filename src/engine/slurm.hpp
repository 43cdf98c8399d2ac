// Runs a graph as Slurm jobs. All state is in the run's folder, which the nodes must see: each job
// writes its own outcome there. So any process can take the run on, and none has to stay alive.
#pragma once

#include <functional>

#include "engine/job.hpp"
#include "engine/slurm_commands.hpp"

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

  // Ends the jobs that Slurm has lost, says why others wait, and submits as many as there is room
  // for. A job that Slurm refuses, or can never start, ends the whole run. Of a job that calls
  // this, as each does at its end, the outcome must be written.
  void advance();
  void cancel();

  bool any_submitted() const;  // of those that are not over
  bool all_submitted() const;
  bool all_over() const;
  // Whether a job waits for one on a named cluster to end, which then submits it.
  bool holds_jobs_back() const;

 private:
  fs::path file_of(std::size_t index, std::string_view kind) const;
  slurm::JobId id_of(std::size_t index) const;
  bool is_open(std::size_t index) const {
    return options_.wanted(index) && !outcomes_[index].over();
  }
  void end(std::size_t index, State state, const std::string& error = {},
           const std::string& hint = {});
  bool is_submitted(std::size_t index) const { return !id_of(index).number.empty(); }
  bool is_held_back(std::size_t index) const;
  slurm::Queue read_queues() const;
  void check(std::size_t index, const slurm::Queue& queue);
  void give_up(std::size_t index, const std::string& error, const std::string& hint);
  void tell(std::size_t index, const std::string& news);
  Strings options_for(std::size_t index) const;
  bool submit(std::size_t index, std::size_t queued);

  const std::vector<Job>& jobs_;
  std::vector<Outcome>& outcomes_;
  Options options_;
  std::map<std::size_t, std::string> told_;  // the last news of each job
};

}  // namespace felloe::engine
