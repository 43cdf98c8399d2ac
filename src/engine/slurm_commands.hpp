// Slurm's own programs, and what their answers mean.
#pragma once

#include <map>

#include "base/system.hpp"
#include "base/text.hpp"

namespace felloe::engine::slurm {

struct JobId {
  std::string number;   // empty for a job that has not been submitted
  std::string cluster;  // empty where none was asked for

  // From "NUMBER" or "NUMBER;CLUSTER", as sbatch prints it.
  static JobId parse(std::string_view text);
  std::string text() const;
  auto operator<=>(const JobId&) const = default;
};

struct Status {
  std::string state, reason;

  bool is_final() const;
  // It is pending, and no waiting will change that.
  bool can_never_start() const;
};

using Queue = std::map<JobId, Status>;

// The user's jobs, with those that have ended in the last minutes.
Queue read_queue(const std::string& cluster);
// For a job that has left the queue. Nothing where the site keeps no accounts, or has none of it.
std::optional<Status> read_account(const JobId& id);
void cancel(const std::vector<JobId>& ids);

struct Submission {
  enum class Result { accepted, refused, queue_full, own_limit_reached };

  Result result = Result::refused;
  JobId id;
  std::string message;  // what Slurm said, on one line
};

// `options` are those of sbatch.
Submission submit(const Strings& options);

}  // namespace felloe::engine::slurm
