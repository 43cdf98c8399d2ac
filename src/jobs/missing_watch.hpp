// Notes what a job's commands look for in vain, and says how to get it where that mattered.
#pragma once

#include <functional>

#include "jobs/resources.hpp"
#include "scan/scan.hpp"

namespace felloe::jobs {

class MissingWatch {
 public:
  // Make it once the variables are final, since it adds to them. `step` is the recipe's table for
  // the commands, and `env` that table's variables.
  MissingWatch(environment::Environment& environment, const Resources& resources, std::string step,
               const Variables& env);

  // Runs `commands`. Where they fail for something missing, the error names it and has the remedy.
  void explaining(const std::function<void()>& commands) const;

  // After a build that succeeded: warns of a known library for lack of which code was left out.
  // A check that failed counts only where the wheel has no compiled code at all.
  void warn_of_omissions(bool wheel_is_pure, const scan::Findings& findings) const;

 private:
  const environment::Environment& environment_;
  const Resources& resources_;
  std::string step_;
  std::string cpath_;
};

}  // namespace felloe::jobs
