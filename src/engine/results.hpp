// Kept results, and why one cannot be used.
#pragma once

#include <functional>

#include "engine/job.hpp"

namespace felloe::engine {

// The job's own inputs, and what the jobs that it needs gave.
Variables all_inputs(const std::vector<Job>& jobs, const std::vector<Outcome>& outcomes,
                     std::size_t index);
std::string key_of(const std::string& step, const Variables& inputs);

// Gives the present value of something that a job observed.
using Observe = std::function<std::string(const std::string& name)>;

// Where there is none that holds, `reasons` may get the cause.
std::optional<Result> find_result(const std::string& key, const Observe& observe, Strings& reasons);
void keep_result(const std::string& key, const Result& result);
void forget_result(const std::string& key);

// The inputs that each job of a project had when it last succeeded.
class History {
 public:
  explicit History(const std::string& project);
  Strings changes(const std::string& job, const Variables& inputs) const;
  void note(const std::string& job, const Variables& inputs) const;

 private:
  fs::path file_of(const std::string& job) const;

  fs::path folder_;
};

}  // namespace felloe::engine
