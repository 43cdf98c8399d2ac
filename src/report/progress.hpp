// What a run shows while it goes on: a line for each event, and on a terminal also the jobs that
// are running, redrawn in place.
#pragma once

#include "engine/job.hpp"

namespace felloe::report {

class Progress {
 public:
  struct Options {
    fs::path run_folder;
    bool explain = false;  // say why each job runs
    bool logs = false;     // show the whole log of each job that ran
  };

  Progress(const std::vector<engine::Job>& jobs, const std::vector<engine::Outcome>& outcomes,
           Options options);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void changed(std::size_t index);
  // A line below that of the job that changed last.
  void remark(const std::string& text);
  void tick();

 private:
  std::string describe(std::size_t index) const;
  std::string activity(std::size_t index) const;
  void clear();

  const std::vector<engine::Job>& jobs_;
  const std::vector<engine::Outcome>& outcomes_;
  Options options_;
  std::size_t drawn_lines_ = 0;
  double last_shown_;
};

}  // namespace felloe::report
