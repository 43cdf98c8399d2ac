#include "jobs/cleanup.hpp"

#include "base/uninterrupted.hpp"

namespace felloe::jobs {

Cleanup::~Cleanup() {
  // After Ctrl-C or a timeout the scheduler waits a while, and then kills what is left.
  const Uninterrupted uninterrupted;
  for (const std::string& command : commands_) {
    try {
      environment_.run({command}, "build.cleanup", resources_.workspace.project());
    } catch (const std::exception& error) {
      resources_.journal.warnings.emplace_back(error.what());
    }
  }
}

}  // namespace felloe::jobs
