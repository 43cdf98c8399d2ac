// The job server of a run on this machine: which jobs join it, and what it tells the scheduler.
#pragma once

#include "run/run.hpp"
#include "run/wheel_reach.hpp"
#include "wrapper/job_server.hpp"

namespace felloe::run {

class CoreSharing {
 public:
  CoreSharing(const Run& run, unsigned cores);

  bool is_joined_by(std::size_t job) const { return members_.contains(job); }
  void complete_placement(std::size_t job, Json& placement) const;

  // Looks whether the compilers use all cores. It is to be called many times a second.
  void sample();
  // A later Python gains once the first one's wheel cannot serve it, and leaves cores idle. Any
  // sooner, it would compile what it could have had from ccache.
  bool may_start_early(std::size_t job) const;
  // A wheel of the stable ABI may begin at any Python, and then serves those after it.
  bool should_wait(std::size_t job) const;

 private:
  struct Member {
    std::string build_id;
    Reach foreseen = Reach::unknown;
  };

  Reach expected_reach(std::size_t job) const;

  const Run& run_;
  TempDir folder_;
  wrapper::JobServer server_;
  std::map<std::size_t, Member> members_;  // the jobs that join
  double last_busy_ = 0;
};

}  // namespace felloe::run
